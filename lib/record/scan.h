/* Walks a file of JSON values, which may be gzipped, however its lines are laid out. jansson parses
 * each value; this finds where one ends, so that memory stays bounded and a torn one is known. The
 * first failure is described in `problem`, and after it the file seems to have ended. */
#ifndef RECORD_SCAN_H
#define RECORD_SCAN_H

#include <jansson.h>
#include <zlib.h>

#include "base/text.h"

enum { SCAN_END = -1 };

typedef struct scanner {
    const char *path;
    text *problem;
    bool failed;
    uint64_t line;       /* where it is now */
    uint64_t value_line; /* where the latest value began */

    gzFile input;
    bool drained;
    char *window;
    size_t at;
    size_t end;
    uint64_t unpacked_bytes;
    uint64_t allowed_bytes;
    text value;
} scanner;

/* Close it even if opening failed. Closing is false if anything has. */
void scan_open(scanner *out_scan, const char *path, text *out_problem);
bool scan_close(scanner *scan);

/* Blames the latest value, and returns false. */
bool scan_fail(scanner *scan, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These pass white space first. */
int scan_peek(scanner *scan);
bool scan_take(scanner *scan, char wanted);
bool scan_expect(scanner *scan, char wanted);
/* Whether `start` comes next, or a part of it that ends its line. */
bool scan_sees(scanner *scan, const char *start);

/* Whether the array or object whose opening bracket was taken has another element.
 *
 *     for (bool first = true; scan_more(scan, ']', &first);) ...
 */
bool scan_more(scanner *scan, char closing, bool *first);

/* The caller owns the value. NULL on failure; and with `may_be_torn`, for a value that the end of
 * the file or an amendment cuts short, which is no failure. */
json_t *scan_value(scanner *scan, bool may_be_torn);

/* Its two halves: the first puts the text into `value`. */
bool scan_capture(scanner *scan, bool may_be_torn);
json_t *scan_parse(scanner *scan);

/* For a file of plain text: puts the next line that is not blank into `value`. False at the end.
 * `out_ended` says whether a line break followed it. */
bool scan_line(scanner *scan, size_t max_bytes, bool *out_ended);

/* Passes a value, checking only its brackets and quotes. */
void scan_skip(scanner *scan);

#endif
