#include "base/json_out.h"

#include <math.h>
#include <string.h>

static void add_line_break(json_out *json)
{
    text_add(json->buffer, "\n");
    for (int i = 0; i < json->depth * json->indent; i++) text_add(json->buffer, " ");
}

static bool is_plain(const json_out *json, unsigned char byte)
{
    if (byte < 0x20 || byte >= 0x7f || byte == '"' || byte == '\\') return false;
    return !json->html_safe || (byte != '<' && byte != '>' && byte != '&');
}

/* Adds a character that is not plain ASCII, and returns its length. */
static size_t add_special(text *buffer, const char *string)
{
    const unsigned char *bytes = (const unsigned char *)string;
    size_t length = text_utf8_length(string);
    if (length == 0) text_format(buffer, "\\\\x%02x", bytes[0]);
    else if (bytes[0] == '"') text_add(buffer, "\\\"");
    else if (bytes[0] == '\\') text_add(buffer, "\\\\");
    else if (bytes[0] == '\n') text_add(buffer, "\\n");
    else if (length == 1) text_format(buffer, "\\u%04x", bytes[0]);
    else if (bytes[0] == 0xc2 && bytes[1] < 0xa0) text_format(buffer, "\\u%04x", bytes[1]);
    else if (strncmp(string, "\xe2\x80\xa8", 3) == 0) text_add(buffer, "\\u2028");
    else if (strncmp(string, "\xe2\x80\xa9", 3) == 0) text_add(buffer, "\\u2029");
    else text_add_span(buffer, string, length);
    return length ? length : 1;
}

static void add_string(json_out *json, const char *string, size_t max_bytes)
{
    size_t end = max_bytes ? strnlen(string, max_bytes) : strlen(string);
    size_t at = 0;
    text_add_span(json->buffer, "\"", 1);
    while (at < end) {
        size_t start = at;
        while (at < end && is_plain(json, (unsigned char)string[at])) at++;
        text_add_span(json->buffer, string + start, at - start);
        if (at < end) at += add_special(json->buffer, string + at);
    }
    text_add(json->buffer, string[at] ? "...\"" : "\"");
}

static void begin_value(json_out *json, const char *key)
{
    if (json->depth > 0 && json->follows) text_add_span(json->buffer, ",", 1);
    if (json->depth > 0 && json->indent) add_line_break(json);
    json->follows = true;
    if (!key) return;
    add_string(json, key, 0);
    text_add(json->buffer, json->indent ? ": " : ":");
}

static void begin_group(json_out *json, const char *key, const char *bracket)
{
    json_out_raw(json, key, bracket, 1);
    json->depth++;
    json->follows = false;
}

static void end_group(json_out *json, const char *bracket)
{
    json->depth--;
    if (json->follows && json->indent) add_line_break(json);
    text_add_span(json->buffer, bracket, 1);
    json->follows = true;
}

void json_out_begin_object(json_out *json, const char *key)
{
    begin_group(json, key, "{");
}

void json_out_end_object(json_out *json)
{
    end_group(json, "}");
}

void json_out_begin_array(json_out *json, const char *key)
{
    begin_group(json, key, "[");
}

void json_out_end_array(json_out *json)
{
    end_group(json, "]");
}

void json_out_raw(json_out *json, const char *key, const char *value, size_t length)
{
    begin_value(json, key);
    text_add_span(json->buffer, value, length);
}

void json_out_text(json_out *json, const char *key, const char *string)
{
    begin_value(json, key);
    if (string) add_string(json, string, json->max_text_bytes);
    else text_add(json->buffer, "null");
}

void json_out_bool(json_out *json, const char *key, bool value)
{
    begin_value(json, key);
    text_add(json->buffer, value ? "true" : "false");
}

static void add_number(json_out *json, const char *key, bool negative, uint64_t size, bool exact)
{
    bool large = size > JSON_OUT_MAX_INTEGER;
    begin_value(json, key);
    if (large && exact) text_add(json->buffer, "\"");
    if (negative) text_add(json->buffer, "-");
    text_add_number(json->buffer, large && !exact ? JSON_OUT_MAX_INTEGER : size);
    if (large && exact) text_add(json->buffer, "\"");
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

void json_out_count(json_out *json, const char *key, uint64_t number)
{
    add_number(json, key, false, number, false);
}

void json_out_integer(json_out *json, const char *key, int64_t number)
{
    add_number(json, key, number < 0, magnitude(number), false);
}

void json_out_exact_count(json_out *json, const char *key, uint64_t number)
{
    add_number(json, key, false, number, true);
}

void json_out_exact_integer(json_out *json, const char *key, int64_t number)
{
    add_number(json, key, number < 0, magnitude(number), true);
}

void json_out_decimal(json_out *json, const char *key, double number, int max_decimals)
{
    if (!isfinite(number)) {
        json_out_text(json, key, NULL);
    } else if (fabs(number) >= (double)JSON_OUT_MAX_INTEGER) {
        add_number(json, key, number < 0, JSON_OUT_MAX_INTEGER, false);
    } else {
        begin_value(json, key);
        text_add_decimal(json->buffer, number, max_decimals);
    }
}
