#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

text text_over(char *storage, size_t capacity)
{
    storage[0] = '\0';
    return (text){.data = storage, .capacity = capacity, .fixed = true};
}

const char *text_string(const text *buffer)
{
    return buffer->data ? buffer->data : "";
}

void text_clear(text *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
    if (buffer->data) buffer->data[0] = '\0';
}

void text_destroy(text *buffer)
{
    if (!buffer->fixed) mem_free(buffer->data);
    *buffer = (text){0};
}

/* How much of `wanted` fits, after growing if that is possible. */
static size_t make_room(text *buffer, size_t wanted)
{
    size_t needed = buffer->length + wanted + 1;
    if (needed <= buffer->capacity) return wanted;
    if (!buffer->fixed && array_grow((void *)&buffer->data, &buffer->capacity, needed + 64, 1))
        return wanted;
    buffer->failed = true;
    return buffer->capacity ? buffer->capacity - buffer->length - 1 : 0;
}

void text_add_growing(text *buffer, const char *bytes, size_t length)
{
    length = make_room(buffer, length);
    if (!buffer->data) return;
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void text_vformat(text *buffer, const char *format, va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    int wanted = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (wanted < 0) {
        buffer->failed = true;
        return;
    }
    size_t length = make_room(buffer, (size_t)wanted);
    if (!buffer->data) return;
    (void)vsnprintf(buffer->data + buffer->length, length + 1, format, arguments);
    buffer->length += length;
}

void text_format(text *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(buffer, format, arguments);
    va_end(arguments);
}

size_t text_utf8_length(const char *string)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

void text_add_printable(text *buffer, const char *string)
{
    while (*string) {
        const unsigned char *bytes = (const unsigned char *)string;
        size_t length = text_utf8_length(string);
        bool control = bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
        if (length == 0 || control) {
            text_format(buffer, "\\x%02x", bytes[0]);
            length = 1;
        } else {
            text_add_span(buffer, string, length);
        }
        string += length;
    }
}

void text_add_number(text *buffer, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    text_add_span(buffer, digits + start, sizeof digits - start);
}

void text_add_decimal(text *buffer, double number, int max_decimals)
{
    if (number < 0) {
        text_add(buffer, "-");
        number = -number;
    }
    if (!(number < 1e18)) number = 1e18;
    uint64_t scale = 1;
    int decimals = 0;
    for (; decimals < max_decimals && number * (double)scale < 1e17; decimals++) scale *= 10;
    uint64_t scaled = (uint64_t)(number * (double)scale * 2 + 1) / 2;
    for (; decimals > 0 && scaled % 10 == 0; decimals--) {
        scaled /= 10;
        scale /= 10;
    }
    text_add_number(buffer, scaled / scale);
    if (decimals > 0) text_format(buffer, ".%0*" PRIu64, decimals, scaled % scale);
}

void text_add_count(text *buffer, uint64_t count, const char *noun)
{
    uint64_t group = 1;
    while (count / group >= 1000) group *= 1000;
    text_add_number(buffer, count / group);
    for (group /= 1000; group > 0; group /= 1000)
        text_format(buffer, ",%03" PRIu64, count / group % 1000);
    if (noun) text_format(buffer, " %s%s", noun, count == 1 ? "" : "s");
}

void text_add_bytes(text *buffer, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++) value /= 1024;
    text_add_decimal(buffer, value, (value < 100) + (value < 10));
    text_format(buffer, " %s", units[unit]);
}

void text_add_duration(text *buffer, double seconds)
{
    static const struct {
        double from_seconds;
        double seconds;
        const char *name;
    } units[] = {{172800, 86400, "days"},
                 {7200, 3600, "hours"},
                 {120, 60, "minutes"},
                 {1.5, 1, "seconds"},
                 {0, 0.001, "ms"}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < units[unit].from_seconds) unit++;
    double value = seconds / units[unit].seconds;
    text_add_decimal(buffer, value, (value < 10) + (value < 0.1));
    text_format(buffer, " %s", units[unit].name);
}

void text_add_shape(text *buffer, const char *dtype, int rank, const int64_t *dims)
{
    if (dtype) text_add_printable(buffer, dtype);
    if (rank < 0) return;
    text_add(buffer, "[");
    for (int i = 0; i < rank; i++) text_format(buffer, "%s%" PRId64, i ? "," : "", dims[i]);
    text_add(buffer, "]");
}

bool text_matches(const char *pattern, const char *subject)
{
    if (!subject) return false;
    bool anchored = *pattern == '^';
    if (anchored) pattern++;
    const char *retry_pattern = anchored ? NULL : pattern;
    const char *retry_subject = subject;
    while (*pattern) {
        bool at_end_mark = pattern[0] == '$' && pattern[1] == '\0';
        if (*pattern == '*') {
            retry_pattern = ++pattern;
            retry_subject = subject;
        } else if (at_end_mark && !*subject) {
            return true;
        } else if (!at_end_mark && *pattern == *subject) {
            pattern++;
            subject++;
        } else if (retry_pattern && *retry_subject) {
            pattern = retry_pattern;
            subject = ++retry_subject;
        } else {
            return false;
        }
    }
    return true;
}

size_t text_distance(const char *a, const char *b)
{
    size_t row[64];
    size_t width = strnlen(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= width; j++) row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t best = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            if (row[j] + 1 < best) best = row[j] + 1;
            if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
            row[j] = best;
        }
    }
    return row[width];
}

const char *text_nearer(const char *typed, const char *best, const char *candidate)
{
    return best && text_distance(typed, best) <= text_distance(typed, candidate) ? best : candidate;
}

void text_add_unknown(text *buffer, const char *noun, const char *typed, const char *nearest)
{
    text_format(buffer, "unknown %s '", noun);
    text_add_printable(buffer, typed);
    text_format(buffer, "'; did you mean '%s'?", nearest);
}
