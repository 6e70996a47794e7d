#include <math.h>

#include "base/json_out.h"
#include "support/support.h"

static void add_nested(json_out *json)
{
    json_out_begin_object(json, NULL);
    json_out_begin_array(json, "a");
    json_out_bool(json, NULL, true);
    json_out_text(json, NULL, NULL);
    json_out_end_array(json);
    json_out_begin_object(json, "b");
    json_out_end_object(json);
    json_out_raw(json, "c", "[1]", 3);
    json_out_end_object(json);
}

Test(json_out, nests_on_one_line_or_indented)
{
    char storage[128];
    text buffer = text_over(storage, sizeof storage);
    add_nested(&(json_out){.buffer = &buffer});
    cr_assert_str_eq(storage, "{\"a\":[true,null],\"b\":{},\"c\":[1]}");
    text_clear(&buffer);
    add_nested(&(json_out){.buffer = &buffer, .indent = 1});
    cr_assert_str_eq(storage, "{\n \"a\": [\n  true,\n  null\n ],\n \"b\": {},\n \"c\": [1]\n}");
}

static const char *quoted(json_out json, const char *string)
{
    char storage[128];
    text buffer = text_over(storage, sizeof storage);
    json.buffer = &buffer;
    json_out_text(&json, NULL, string);
    test_parse_json(test_format("[%s]", storage));
    return test_format("%s", storage);
}

Test(json_out, makes_any_bytes_a_harmless_string)
{
    json_out plain = {0};
    cr_assert_str_eq(quoted(plain, "a\"\\\n\x1b\x7f"), "\"a\\\"\\\\\\n\\u001b\\u007f\"");
    cr_assert_str_eq(quoted(plain, "é😀\xc2\x9b\xe2\x80\xa8"), "\"é😀\\u009b\\u2028\"");
    cr_assert_str_eq(quoted(plain, "\xff\xed\xa0\x80\xc3"),
                     "\"\\\\xff\\\\xed\\\\xa0\\\\x80\\\\xc3\"");
    cr_assert_str_eq(quoted((json_out){.html_safe = true}, "</a>&"), "\"\\u003c/a\\u003e\\u0026\"");
}

Test(json_out, cuts_long_texts_between_characters)
{
    json_out brief = {.max_text_bytes = 3};
    cr_assert_str_eq(quoted(brief, "abc"), "\"abc\"");
    cr_assert_str_eq(quoted(brief, "abcd"), "\"abc...\"");
    cr_assert_str_eq(quoted(brief, "ééé"), "\"éé...\"");
}

Test(json_out, keeps_numbers_within_what_javascript_reads)
{
    char storage[256];
    text buffer = text_over(storage, sizeof storage);
    json_out json = {.buffer = &buffer};
    json_out_begin_array(&json, NULL);
    json_out_count(&json, NULL, UINT64_MAX);
    json_out_integer(&json, NULL, INT64_MIN);
    json_out_exact_count(&json, NULL, JSON_OUT_MAX_INTEGER);
    json_out_exact_count(&json, NULL, JSON_OUT_MAX_INTEGER + 1);
    json_out_exact_integer(&json, NULL, INT64_MIN);
    json_out_decimal(&json, NULL, -1.25, 3);
    json_out_decimal(&json, NULL, 1e300, 3);
    json_out_decimal(&json, NULL, NAN, 3);
    json_out_end_array(&json);
    cr_assert_str_eq(storage, "[9007199254740991,-9007199254740991,9007199254740991,"
                              "\"9007199254740992\",\"-9223372036854775808\",-1.25,"
                              "9007199254740991,null]");
}
