#include "base/text.h"

#include "support/support.h"

static text out;

#define assert_writes(call, wanted)                                                                \
    do {                                                                                           \
        text_clear(&out);                                                                          \
        call;                                                                                      \
        cr_assert_str_eq(text_string(&out), wanted);                                               \
    } while (0)

Test(text, grows)
{
    cr_assert_str_eq(text_string(&out), "");
    for (int i = 0; i < 1000; i++) text_format(&out, "%03d,", i);
    cr_assert_eq(out.length, 4000);
    cr_assert_str_eq(out.data + 3992, "998,999,");
    cr_assert_not(out.failed);
}

Test(text, drops_what_fixed_storage_cannot_hold)
{
    char storage[6];
    text fixed = text_over(storage, sizeof storage);
    text_add(&fixed, "abcde");
    cr_assert_not(fixed.failed);
    text_add(&fixed, "f");
    cr_assert(fixed.failed);
    cr_assert_str_eq(storage, "abcde");
    text_clear(&fixed);
    cr_assert_not(fixed.failed);
    text_format(&fixed, "%d", 1234567);
    cr_assert(fixed.failed);
    cr_assert_str_eq(storage, "12345");
}

Test(text, writes_numbers)
{
    assert_writes(text_add_number(&out, 0), "0");
    assert_writes(text_add_number(&out, UINT64_MAX), "18446744073709551615");
    assert_writes(text_add_decimal(&out, 1.5, 3), "1.5");
    assert_writes(text_add_decimal(&out, -0.05, 2), "-0.05");
    assert_writes(text_add_decimal(&out, 9.996, 2), "10");
    assert_writes(text_add_count(&out, 1, "tensor"), "1 tensor");
    assert_writes(text_add_count(&out, 1000024, "tensor"), "1,000,024 tensors");
    assert_writes(text_add_count(&out, UINT64_MAX, NULL), "18,446,744,073,709,551,615");
}

Test(text, writes_quantities)
{
    assert_writes(text_add_bytes(&out, 1023), "1023 B");
    assert_writes(text_add_bytes(&out, 1536), "1.5 KiB");
    assert_writes(text_add_bytes(&out, 960 << 20), "960 MiB");
    assert_writes(text_add_bytes(&out, UINT64_MAX), "16 EiB");
    assert_writes(text_add_duration(&out, 0.25), "250 ms");
    assert_writes(text_add_duration(&out, 90), "90 seconds");
    assert_writes(text_add_duration(&out, 11520), "3.2 hours");
    assert_writes(text_add_shape(&out, "float32", 2, (int64_t[]){2, 3}), "float32[2,3]");
    assert_writes(text_add_shape(&out, NULL, 0, NULL), "[]");
    assert_writes(text_add_shape(&out, "int8", -1, NULL), "int8");
}

Test(text, escapes_what_a_terminal_would_obey_or_reject)
{
    assert_writes(text_add_printable(&out, "é€😀"), "é€😀");
    assert_writes(text_add_printable(&out, "\x1b[2J\n\x7f"), "\\x1b[2J\\x0a\\x7f");
    assert_writes(text_add_printable(&out, "\xc2\x9b"), "\\xc2\\x9b");
    assert_writes(text_add_printable(&out, "\xe2\x82"), "\\xe2\\x82");
    cr_assert_eq(text_utf8_length("\xc0\x80"), 0);
    cr_assert_eq(text_utf8_length("\xed\xa0\x80"), 0);
    cr_assert_eq(text_utf8_length("\xf4\x90\x80\x80"), 0);
    cr_assert_eq(text_utf8_length("\xf4\x8f\xbf\xbf"), 4);
}

Test(text, matches_patterns)
{
    cr_assert(text_matches("cache", "fill_cache_now"));
    cr_assert(text_matches("^fill*now$", "fill_now_cache_now"));
    cr_assert(text_matches("ab$", "abab"));
    cr_assert(text_matches("^$", ""));
    cr_assert_not(text_matches("^cache", "fill_cache"));
    cr_assert_not(text_matches("fill$", "fill_cache"));
    cr_assert_not(text_matches("a*c", "cba"));
    cr_assert_not(text_matches("*", NULL));
}

Test(text, counts_edits)
{
    cr_assert_eq(text_distance("output", "output"), 0);
    cr_assert_eq(text_distance("kitten", "sitting"), 3);
    cr_assert_eq(text_distance("", "abc"), 3);
    cr_assert_eq(text_distance("abc", ""), 3);
}
