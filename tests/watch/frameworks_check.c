/* Runs tests that use the assertions, to see each of them fail. */
#include <tidyscope/core.h>

#include "support/support.h"

static size_t count_places(const char *output, const char *file, const char *marker)
{
    int line = test_marker_line(test_format(TEST_SOURCE_ROOT "/tests/watch/%s", file), marker);
    const char *place = test_format("%s:%d in ", file, line);
    size_t lines = 0;
    for (; (output = strstr(output, place)); output += strcspn(output, "\n")) lines++;
    return lines;
}

/* Criterion's variable would make the inner runner take itself for a worker. */
#define ENV "env", "-u", "BXFI_MAP", "TIDYSCOPE_OPTIONS=summary=0"

Test(plain, prints_the_leaking_line)
{
    test_result leaky = test_run(ENV, "LEAK=1", PLAIN);
    assert_status(leaky, TIDY_ERROR_LEAK);
    assert_contains(leaky.err,
                    "tidyscope: assertion failed: 1 tensor (1 KiB) leaked: float32[256]");
    cr_assert_eq(count_places(leaky.err, "plain_subject.c", "LEAK"), 1);
    test_result fixed = test_run(ENV, PLAIN);
    assert_status(fixed, 0);
    cr_assert_str_empty(fixed.err);
}

Test(criterion, fails_each_assertion_at_the_leaking_line)
{
    test_result leaky = test_run(ENV, "LEAK=1", CRITERION, "-j1");
    assert_status(leaky, 1);
    assert_contains(leaky.err, "Tested: 10 | Passing: 0 | Failing: 10 | Crashing: 0");
    cr_assert_eq(count_places(leaky.err, "criterion_subject.c", "LEAK"), 10, "%s", leaky.err);
    test_result fixed = test_run(ENV, CRITERION, "-j1");
    assert_status(fixed, 0);
    assert_contains(fixed.err, "Tested: 10 | Passing: 10");
}

Test(criterion, workers_are_judged_by_a_strict_run)
{
    const char *const *strict = WORDS("--strict");
    test_command command = {.words = WORDS(CRITERION, "--always-succeed", "--filter=each/with*"),
                            .environment = WORDS("BXFI_MAP")};
    assert_clean(test_record_with(strict, command));
    command.environment = WORDS("BXFI_MAP", "LEAK=1");
    assert_status(test_record_with(strict, command), 23);
}

Test(gtest, fails_each_assertion_at_the_leaking_line)
{
    test_result leaky = test_run(ENV, "LEAK=1", GTEST);
    assert_status(leaky, 1);
    assert_contains(leaky.out, " 8 FAILED TESTS");
    assert_contains(leaky.out, "with words of its own");
    cr_assert_eq(count_places(leaky.out, "gtest_subject.cpp", "LEAK"), 8, "%s", leaky.out);
    test_result fixed = test_run(ENV, "EVERY_TEST=1", GTEST);
    assert_status(fixed, 0);
    assert_contains(fixed.out, "[  PASSED  ] 9 tests");
}

Test(gtest, checks_every_test_on_request)
{
    test_result leaky = test_run(ENV, "LEAK=1", "EVERY_TEST=1", GTEST, "--gtest_filter=Whole.*");
    assert_status(leaky, 1);
    assert_contains(leaky.out, "[  FAILED  ] Whole.Test");
    assert_contains(leaky.out, "1 tensor (1 KiB) leaked");
    cr_assert_eq(count_places(leaky.out, "gtest_subject.cpp", "LEAK"), 1);
}

#ifdef PROBED
Test(probed, tensors_are_covered_and_the_probe_is_required)
{
    for (const char *const *program = WORDS(PROBED); *program; program++) {
        test_result leaky = test_record("env", "LEAK=1", *program);
        assert_status(leaky, TIDY_ERROR_LEAK);
        assert_contains(leaky.err, "assertion failed: 1 tensor (1 KiB) leaked: float32[256]");
        cr_assert_geq(count_places(leaky.err, "plain_subject.c", "PROBED"), 1);
        assert_clean(test_record(*program));
        assert_status(test_run(*program), TIDY_ERROR_INCOMPLETE);
    }
}
#endif
