#include "twins.h"

static void check_decode_leak(test_result result)
{
    assert_status(result, 23);
    json_t *leak = test_only_finding(result.report, NULL);
    cr_assert_str_eq(test_json_text(leak, "kind"), "leak");
    assert_blames(leak, PROGRAMS "/decode.c", "DECODE");
    checks_tensor(leak, "DecodePng", "uint8", PHOTO_SHAPE);
    assert_contains(result.err, "from DecodePng");
}

Test(decode, blames_the_line_that_drops_each_result)
{
    test_result result = twins_record(WORDS(DECODE, "drop", twins_photo()));
    check_decode_leak(result);
    cr_assert_eq(test_json_integer(result.report, "findings.0.tensors"), ROUNDS);
    cr_assert_eq(test_json_integer(result.report, "findings.0.bytes"), ROUNDS * PHOTO_BYTES);
}

Test(decode, blames_it_when_all_are_freed_at_exit)
{
    check_decode_leak(twins_record(WORDS(DECODE, "hoard", twins_photo())));
}

Test(decode, passes_the_fixed_program)
{
    test_result result = twins_record(WORDS(DECODE, "fixed", twins_photo()));
    assert_clean(result);
    cr_assert_eq(test_count_findings(result.report, NULL), 0);
    assert_contains(result.out, test_format("%d: %lu\n", ROUNDS - 1, twins_photo_sum()));
}

Test(decode, sees_an_engine_that_a_plugin_brought_in)
{
    check_decode_leak(twins_record(WORDS(LOADER, PLUGIN, "drop", twins_photo())));
    assert_clean(twins_record(WORDS(LOADER, PLUGIN, "fixed", twins_photo())));
}

Test(decode, observes_nothing_in_a_program_without_the_engine)
{
    assert_status(twins_record(WORDS("echo", "hello")), 3);
}

Test(decode, has_stacks_that_agree_with_libunwind)
{
    test_command linked = {.words = WORDS(DECODE, "fixed", twins_photo())};
    assert_clean(checks_stacks(linked, 4UL * ROUNDS));
    test_command opened = {.words = WORDS(LOADER, PLUGIN, "drop", twins_photo())};
    check_decode_leak(checks_stacks(opened, 4UL * ROUNDS));
}
