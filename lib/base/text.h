/* Text buffers, and the wording of quantities. All zero is an empty buffer that grows. Appending
 * never fails outright: what does not fit is dropped, and `failed` is set. Numbers never depend on
 * the host's locale, so do not format with %f. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool fixed;
    bool failed;
} text;

/* A buffer over the caller's storage, which never allocates. */
text text_over(char *storage, size_t capacity);

const char *text_string(const text *buffer);
void text_clear(text *buffer);
void text_destroy(text *buffer);

void text_add_growing(text *buffer, const char *bytes, size_t length);

static inline void text_add_span(text *buffer, const char *bytes, size_t length)
{
    if (!buffer->data || length >= buffer->capacity - buffer->length) {
        text_add_growing(buffer, bytes, length);
        return;
    }
    char *end = buffer->data + buffer->length;
    buffer->length += length;
    __builtin_memcpy(end, bytes, length);
    end[length] = '\0';
}

static inline void text_add(text *buffer, const char *string)
{
    text_add_span(buffer, string, __builtin_strlen(string));
}

void text_format(text *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(text *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* For names from the program: control characters and invalid UTF-8 become visible escapes. */
void text_add_printable(text *buffer, const char *string);

void text_add_number(text *buffer, uint64_t number);
void text_add_decimal(text *buffer, double number, int max_decimals); /* no trailing zeros */
void text_add_count(text *buffer, uint64_t count, const char *noun);  /* "1,024 tensors" */
void text_add_bytes(text *buffer, uint64_t bytes);                    /* "1.5 GiB" */
void text_add_duration(text *buffer, double seconds);                 /* "3.2 hours" */

/* "float32[2,3]". `dtype` may be NULL, and a negative rank is unknown. */
void text_add_shape(text *buffer, const char *dtype, int rank, const int64_t *dims);

/* The length of the valid UTF-8 character that starts `string`, or 0. */
size_t text_utf8_length(const char *string);

/* LeakSanitizer's patterns: a match anywhere, where * is any text, ^ the start and $ the end. A
 * NULL subject matches nothing. */
bool text_matches(const char *pattern, const char *subject);

/* The number of edits between two short words, to suggest the nearest right one. */
size_t text_distance(const char *a, const char *b);

/* Whichever of two right words is nearer to what was typed. `best` wins a tie, and may be NULL. */
const char *text_nearer(const char *typed, const char *best, const char *candidate);

/* "unknown NOUN 'TYPED'; did you mean 'NEAREST'?" */
void text_add_unknown(text *buffer, const char *noun, const char *typed, const char *nearest);

#endif
