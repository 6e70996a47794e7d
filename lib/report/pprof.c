#include "report/pprof.h"

#include <string.h>
#include <zlib.h>

#include "report/usage.h"

/* Field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14
};
enum { ID = 1, TYPE_NAME = 1, TYPE_UNIT = 2, LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES = 9 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4, LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

/* Strings, functions and locations are written as they are first met. */
typedef struct encoder {
    text out;
    intern_pool strings;
    map string_numbers; /* by interned address */
    map functions;      /* by the numbers of a name and a file */
    map locations;      /* by a function and a line */
} encoder;

static void add_varint(text *message, uint64_t number)
{
    char bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7) bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    text_add_span(message, bytes, length);
}

static void add_number(text *message, unsigned field, uint64_t number)
{
    add_varint(message, field << 3 | WIRE_NUMBER);
    add_varint(message, number);
}

/* Takes `part`, and leaves it empty. */
static void add_part(text *message, unsigned field, text *part)
{
    add_varint(message, field << 3 | WIRE_BYTES);
    add_varint(message, part->length);
    text_add_span(message, text_string(part), part->length);
    message->failed |= part->failed;
    text_destroy(part);
    *part = (text){0};
}

/* Gives a key the next number. False if it had one. */
static bool number_anew(encoder *job, map *numbers, uint64_t key, uint64_t *out_number)
{
    *out_number = map_get(numbers, key);
    if (*out_number) return false;
    *out_number = numbers->count + 1U;
    job->out.failed |= !map_put(numbers, key, *out_number, NULL);
    return true;
}

static uint64_t string_of(encoder *job, const char *string)
{
    if (!string || !*string) return 0;
    uintptr_t key = (uintptr_t)intern_text(&job->strings, string);
    uint64_t number = 0;
    job->out.failed |= !key;
    if (number_anew(job, &job->string_numbers, key, &number)) {
        text printable = {0};
        text_add_printable(&printable, string);
        add_part(&job->out, PROFILE_STRING, &printable);
    }
    return number;
}

static uint64_t location_of(encoder *job, const char *name, const char *file, uint32_t line)
{
    uint64_t name_number = string_of(job, name);
    uint64_t file_number = string_of(job, file);
    uint64_t function = 0;
    uint64_t location = 0;
    text message = {0};
    if (number_anew(job, &job->functions, name_number << 32 | file_number, &function)) {
        add_number(&message, ID, function);
        add_number(&message, FUNCTION_NAME, name_number);
        add_number(&message, FUNCTION_FILE, file_number);
        add_part(&job->out, PROFILE_FUNCTION, &message);
    }
    if (number_anew(job, &job->locations, function << 32 | line, &location)) {
        text place = {0};
        add_number(&place, LINE_FUNCTION, function);
        add_number(&place, LINE_NUMBER, line);
        add_number(&message, ID, location);
        add_number(&message, LOCATION_MAPPING, 1);
        add_part(&message, LOCATION_LINE, &place);
        add_part(&job->out, PROFILE_LOCATION, &message);
    }
    return location;
}

static void add_label(encoder *job, text *sample, const char *key, const char *value)
{
    if (!value || !*value) return;
    text label = {0};
    add_number(&label, LABEL_KEY, string_of(job, key));
    add_number(&label, LABEL_TEXT, string_of(job, value));
    add_part(sample, SAMPLE_LABEL, &label);
}

static void add_locations(encoder *job, text *sample, const profile *evidence, uint32_t stack)
{
    text list = {0};
    text name = {0};
    for (stack_cursor at = stack_walk(&evidence->stacks, stack); stack_next(&at);) {
        text_clear(&name);
        usage_describe_function(&at, &name);
        add_varint(&list, location_of(job, text_string(&name), at.location.file, at.location.line));
        list.failed |= name.failed;
    }
    if (!list.length) add_varint(&list, location_of(job, "(no stack)", NULL, 0));
    add_part(sample, SAMPLE_LOCATIONS, &list);
    text_destroy(&name);
}

static const char *const sample_types[][2] = {{"alloc_objects", "count"},
                                              {"alloc_space", "bytes"},
                                              {"inuse_objects", "count"},
                                              {"inuse_space", "bytes"},
                                              {"peak_space", "bytes"}};

static void add_sample(encoder *job, const profile *evidence, const profile_site *site,
                       const usage_site *used)
{
    uint64_t values[COUNT_OF(sample_types)] = {used->made_tensors, used->made_bytes, used->tensors,
                                               used->bytes, used->bytes_at_peak};
    text sample = {0};
    text part = {0};
    add_locations(job, &sample, evidence, site->stack);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        add_varint(&part, values[i] < INT64_MAX ? values[i] : INT64_MAX);
    add_part(&sample, SAMPLE_VALUES, &part);
    add_label(job, &sample, "device", profile_get_device(evidence, site->device)->name);
    add_label(job, &sample, "kernel", site->kernel);
    char storage[24];
    text number = text_over(storage, sizeof storage);
    text_add_number(&number, evidence->process.pid);
    add_label(job, &sample, "pid", storage);
    text_clear(&number);
    if (evidence->process.rank >= 0) text_format(&number, "%d", evidence->process.rank);
    add_label(job, &sample, "rank", storage);
    add_part(&job->out, PROFILE_SAMPLE, &sample);
}

/* Returns whether anything is live at its end. */
static bool add_process(encoder *job, const profile *evidence)
{
    usage used;
    bool live = false;
    job->out.failed |= !usage_build(evidence, &used);
    for (size_t i = 0; !job->out.failed && i < evidence->sites.count; i++) {
        if (!evidence->sites.items[i].samples.count) continue;
        add_sample(job, evidence, &evidence->sites.items[i], &used.sites[i]);
        live |= used.sites[i].bytes > 0;
    }
    usage_destroy(&used);
    return live;
}

/* The one mapping says that all is resolved, so that pprof looks for no binary. */
static void add_preamble(encoder *job, const report *verdict)
{
    text message = {0};
    add_part(&job->out, PROFILE_STRING, &message);
    for (size_t i = 0; i < COUNT_OF(sample_types); i++) {
        add_number(&message, TYPE_NAME, string_of(job, sample_types[i][0]));
        add_number(&message, TYPE_UNIT, string_of(job, sample_types[i][1]));
        add_part(&job->out, PROFILE_SAMPLE_TYPE, &message);
    }
    add_number(&message, ID, 1);
    add_number(&message, MAPPING_HAS_FUNCTIONS, 1);
    add_number(&message, MAPPING_HAS_FILES, 1);
    add_number(&message, MAPPING_HAS_LINES, 1);
    add_part(&job->out, PROFILE_MAPPING, &message);
    if (verdict->profile_count)
        add_number(&job->out, PROFILE_TIME, verdict->profiles[0].process.start_unix_ns);
    for (size_t i = 0; i < verdict->gaps.count; i++)
        add_number(&job->out, PROFILE_COMMENT, string_of(job, verdict->gaps.items[i]));
}

static void add_gzipped(const text *content, text *out_text)
{
    enum { WINDOW_BITS_FOR_GZIP = 15 + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)content->data, .avail_in = (uInt)content->length};
    int status = content->failed || content->length > UINT32_MAX
                     ? Z_MEM_ERROR
                     : deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS_FOR_GZIP,
                                    MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        char block[16384];
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        status = deflate(&stream, Z_FINISH);
        text_add_span(out_text, block, sizeof block - stream.avail_out);
    }
    out_text->failed |= status != Z_STREAM_END;
    deflateEnd(&stream);
}

void report_pprof(const report *verdict, report_style style, text *out_text)
{
    (void)style;
    encoder job = {0};
    bool live = false;
    add_preamble(&job, verdict);
    for (size_t i = 0; i < verdict->profile_count; i++)
        live |= add_process(&job, &verdict->profiles[i]);
    add_number(&job.out, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_of(&job, live ? "inuse_space" : "peak_space"));
    add_gzipped(&job.out, out_text);
    map_destroy(&job.locations);
    map_destroy(&job.functions);
    map_destroy(&job.string_numbers);
    intern_destroy(&job.strings);
    text_destroy(&job.out);
}
