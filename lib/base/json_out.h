/* Writes JSON into a text buffer as it goes, whatever the locale. `key` names a member of the open
 * object, and is NULL elsewhere. The buffer may be drained between calls; check its `failed`.
 *
 *     json_out json = {.buffer = &buffer};
 *     json_out_begin_object(&json, NULL);
 *     json_out_count(&json, "bytes", 4096);
 *     json_out_end_object(&json);
 */
#ifndef BASE_JSON_OUT_H
#define BASE_JSON_OUT_H

#include "base/text.h"

/* The largest integer that JavaScript and jq hold exactly. */
#define JSON_OUT_MAX_INTEGER ((INT64_C(1) << 53) - 1)

typedef struct json_out {
    text *buffer;
    int indent;            /* spaces per level; 0 keeps a value on one line */
    bool html_safe;        /* escapes <, > and &, for use inside a script element */
    size_t max_text_bytes; /* longer texts are cut, and end in "..."; 0 means no limit */
    int depth;
    bool follows; /* the open object or array has a value already */
} json_out;

void json_out_begin_object(json_out *json, const char *key);
void json_out_end_object(json_out *json);
void json_out_begin_array(json_out *json, const char *key);
void json_out_end_array(json_out *json);

/* NULL gives null. A byte that is not UTF-8 becomes the four characters \xNN, as in reports. */
void json_out_text(json_out *json, const char *key, const char *string);
void json_out_bool(json_out *json, const char *key, bool value);

/* These saturate at JSON_OUT_MAX_INTEGER... */
void json_out_count(json_out *json, const char *key, uint64_t number);
void json_out_integer(json_out *json, const char *key, int64_t number);

/* ...and past it, these give the digits as a string. */
void json_out_exact_count(json_out *json, const char *key, uint64_t number);
void json_out_exact_integer(json_out *json, const char *key, int64_t number);

/* Saturates likewise. NaN and the infinities give null. */
void json_out_decimal(json_out *json, const char *key, double number, int max_decimals);

/* A value that is JSON already. */
void json_out_raw(json_out *json, const char *key, const char *value, size_t length);

#endif
