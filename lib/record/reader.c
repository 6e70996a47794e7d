#include "record/reader.h"

#include <string.h>

#include "record/load.h"

enum { MAX_HEAD_KEYS = 1024 };

/* One pass over a file. It builds a profile; or, with `visit`, streams a snapshot's tensors. */
typedef struct pass {
    scanner scan;
    loader load;
    bool is_snapshot;
    const profile *evidence;
    profile_tensor_visitor visit;
    void *context;
} pass;

static void read_line(pass *job, bool may_be_torn)
{
    scanner *scan = &job->scan;
    if (scan_peek(scan) != '{') {
        scan_expect(scan, '{');
        return;
    }
    if (!scan_capture(scan, may_be_torn) || load_plain_rows(&job->load, &scan->value)) return;
    json_t *line = scan_parse(scan);
    if (line) load_line(&job->load, line);
    json_decref(line);
}

#define TENSOR_FIELD(name, how, member)                                                            \
    {                                                                                              \
        .key = (name), .kind = (how), .offset = offsetof(profile_tensor, member)                   \
    }

static void read_tensor(pass *job)
{
    static const field fields[] = {
        TENSOR_FIELD("id", FIELD_COUNT, id),
        TENSOR_FIELD("buffer", FIELD_COUNT, buffer),
        TENSOR_FIELD("site", FIELD_SITE, site),
        TENSOR_FIELD("device_id", FIELD_DEVICE, device),
        TENSOR_FIELD("shape", FIELD_SHAPE, shape),
        TENSOR_FIELD("bytes", FIELD_COUNT, bytes),
        TENSOR_FIELD("buffer_bytes", FIELD_COUNT, buffer_bytes),
        TENSOR_FIELD("name", FIELD_TEXT, name),
        TENSOR_FIELD("scope", FIELD_TEXT, scope),
        TENSOR_FIELD("owner", FIELD_TEXT, owner),
        {0},
    };
    static const field age_fields[] = {
        TENSOR_FIELD("allocations", FIELD_COUNT, age_ticks),
        TENSOR_FIELD("steps", FIELD_COUNT, age_steps),
        TENSOR_FIELD("ns", FIELD_COUNT, age_ns),
        {0},
    };
    json_t *object = scan_value(&job->scan, false);
    if (!json_is_object(object)) scan_fail(&job->scan, "damaged: a tensor must be an object");
    decoder in = {&job->scan, job->evidence, NULL};
    profile_tensor tensor = {0};
    decode_fields(&in, object, fields, &tensor);
    decode_fields(&in, json_object_get(object, "age"), age_fields, &tensor);
    for (unsigned i = 0; i < FORMAT_TENSOR_FLAGS; i++) {
        const char *key = format_tensor_flags[i];
        if (decode_flag(&in, json_object_get(object, key), key)) tensor.flags |= 1U << i;
    }
    if (!job->scan.failed) job->visit(&tensor, job->context);
    mem_free(tensor.shape.dims);
    json_decref(object);
}

/* What the tensors take does not count against the limit for the rest of the file. */
static void read_tensors(pass *job)
{
    scanner *scan = &job->scan;
    uint64_t left_bytes = scan->allowed_bytes - scan->unpacked_bytes;
    scan->allowed_bytes += (uint64_t)FORMAT_MAX_TENSORS_MIB << 20;
    for (bool first = true; scan_more(scan, ']', &first);) {
        if (job->visit) read_tensor(job);
        else scan_skip(scan);
    }
    scan->allowed_bytes = scan->unpacked_bytes + left_bytes;
}

static void read_embedded_profile(pass *job)
{
    for (bool first = true; scan_more(&job->scan, ']', &first);) {
        if (job->visit) scan_skip(&job->scan);
        else read_line(job, false);
    }
}

static bool names_snapshot(const json_t *head)
{
    const char *format = json_string_value(json_object_get(head, "format"));
    return format && strcmp(format, FORMAT_SNAPSHOT) == 0;
}

/* A snapshot's two long arrays are streamed, and any other value is kept in `head`. Returns the
 * bytes kept. */
static size_t read_member(pass *job, json_t *head, const char *key)
{
    scanner *scan = &job->scan;
    bool may_be_snapshot = !json_object_get(head, "format") || names_snapshot(head);
    bool tensors = may_be_snapshot && strcmp(key, "tensors") == 0 && scan_take(scan, '[');
    bool lines = may_be_snapshot && strcmp(key, "profile") == 0 && scan_take(scan, '[');
    if (json_object_get(head, key)) scan_fail(scan, "damaged: \"%.60s\" is given twice", key);
    if (tensors) read_tensors(job);
    if (lines) read_embedded_profile(job);
    json_t *value = tensors || lines ? json_array() : scan_value(scan, false);
    decode_allocated(&job->load.in, json_object_set_new(head, key, value) == 0);
    return strlen(key) + (tensors || lines ? 0 : scan->value.length);
}

static void read_members(pass *job, json_t *head)
{
    scanner *scan = &job->scan;
    size_t kept_bytes = 0;
    for (bool first = true; scan_more(scan, '}', &first);) {
        json_t *key = scan_value(scan, false);
        if (!json_is_string(key)) scan_fail(scan, "damaged: a key in quotes was expected");
        else if (scan_expect(scan, ':'))
            kept_bytes += read_member(job, head, json_string_value(key));
        json_decref(key);
        if (kept_bytes > FORMAT_MAX_LINE_BYTES || json_object_size(head) > MAX_HEAD_KEYS)
            scan_fail(scan, "not a tidyscope recording or snapshot: its first object is too large");
        /* A newer file is refused as such, before anything in it can look damaged. */
        if (json_object_get(head, "format") && json_object_get(head, "version"))
            load_check_format(&job->load, head,
                              names_snapshot(head) ? FORMAT_SNAPSHOT : FORMAT_RECORDING);
    }
}

/* The first object is a recording's header or a whole snapshot, with its keys in any order. */
static void read_head(pass *job)
{
    scanner *scan = &job->scan;
    bool is_object = scan_take(scan, '{');
    uint64_t line = scan->value_line = scan->line;
    if (!is_object)
        scan_fail(scan, "not a tidyscope recording or snapshot: no JSON object starts here");
    json_t *head = json_object();
    if (decode_allocated(&job->load.in, head != NULL)) read_members(job, head);
    scan->value_line = line;
    job->is_snapshot = names_snapshot(head);
    if (!job->is_snapshot) {
        if (job->load.has_header) load_check_format(&job->load, head, FORMAT_SNAPSHOT);
        if (!scan->failed) load_line(&job->load, head);
    } else if (load_check_format(&job->load, head, FORMAT_SNAPSHOT)) {
        if (!json_is_array(json_object_get(head, "tensors")))
            scan_fail(scan, "damaged: the snapshot has no array of \"tensors\"");
        if (!job->visit && !job->load.has_header)
            scan_fail(scan, "damaged: the snapshot has no \"profile\"");
    }
    json_decref(head);
}

static void read_file(pass *job)
{
    scanner *scan = &job->scan;
    bool slurped = scan_take(scan, '[');
    bool as_written =
        !slurped && (scan_sees(scan, FORMAT_HEADER_START) || scan_sees(scan, FORMAT_AMEND_START));
    if (!as_written && (slurped || scan_peek(scan) != SCAN_END)) read_head(job);
    if (!slurped) {
        while (!job->is_snapshot && scan_peek(scan) != SCAN_END) read_line(job, true);
    } else if (job->is_snapshot) {
        scan_expect(scan, ']');
    } else {
        for (bool first = false; scan_more(scan, ']', &first);) read_line(job, false);
    }
    if (scan_peek(scan) == SCAN_END) return;
    scan->value_line = scan->line;
    scan_fail(scan, "damaged: there is more after the end of the document");
}

static bool run_pass(pass *job, const char *path, profile *out_profile, text *out_problem)
{
    *out_profile = (profile){0};
    scan_open(&job->scan, path, out_problem);
    job->load = load_begin(&job->scan, out_profile);
    out_profile->source_path = intern_text(&out_profile->texts, path);
    if (decode_allocated(&job->load.in, out_profile->source_path != NULL)) read_file(job);
    load_end(&job->load);
    if (job->is_snapshot) out_profile->state = PROFILE_SNAPSHOT;
    if (scan_close(&job->scan)) return true;
    profile_destroy(out_profile);
    return false;
}

bool record_read(const char *path, profile *out_profile, text *out_problem)
{
    pass job = {0};
    return run_pass(&job, path, out_profile, out_problem);
}

bool record_read_tensors(const profile *evidence, profile_tensor_visitor visit, void *context,
                         text *out_problem)
{
    if (evidence->state != PROFILE_SNAPSHOT || !evidence->source_path) return true;
    pass job = {.evidence = evidence, .visit = visit, .context = context};
    profile unused;
    bool read = run_pass(&job, evidence->source_path, &unused, out_problem);
    profile_destroy(&unused);
    if (!read || job.is_snapshot) return read;
    /* A pipe gives its content only once. */
    text_add_printable(out_problem, evidence->source_path);
    text_add(out_problem, ": cannot be read a second time for its tensors; save it to a file");
    return false;
}
