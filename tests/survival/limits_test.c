#include <stdlib.h>

#include "judge.h"

static void try_sprawl(const char *name, const char *note)
{
    for (int leaks = 0; leaks < 2; leaks++) {
        test_result result = run_recorded(
            WORDS(TEST_PROGRAMS "/survival_sprawl", name, leaks ? "leak" : "clean"), "", NULL);
        assert_status(result, 0);
        assert_contains(result.err, note);
        /* A warning reads debug information, once. */
        if (!leaks)
            cr_assert_lt(strtoll(result.out, NULL, 10), 1 << 20, "it grew by %s", result.out);
        judgement found = judge_and_clear();
        cr_assert(found.complete && found.errors == (size_t)leaks, "%s", result.err);
        cr_assert_eq(found.leaked_tensors, leaks ? 100 : 0);
        cr_assert_eq(found.leak_line, leaks ? test_marker_line(WORKLOAD, "LEAK") : 0);
    }
}

Test(limits, keep_a_scope_name_per_request_from_making_us_the_leak)
{
    try_sprawl("names", "too many different names");
}

Test(limits, keep_endless_sites_from_making_us_the_leak)
{
    try_sprawl("sites", "over 110,000 sites");
}

/* The input never ends, so only a limit can stop the reader. */
static void assert_refused(const char *start, const char *repeated, const char *cause)
{
    const char *script = "ulimit -v 1000000; { head -n 1 \"$1\"; printf %s \"$2\"; "
                         "yes \"$3\" | tr -d '\\n'; } | \"$0\" check /dev/stdin";
    const char *recording = TEST_SOURCE_ROOT "/tests/compatibility/v1/clean.jsonl";
    test_result result = test_run("sh", "-c", script, TEST_TIDYSCOPE, recording, start, repeated);
    assert_status(result, 2);
    assert_contains(result.err, "/dev/stdin:2: ");
    assert_contains(result.err, cause);
}

Test(limits, refuse_endless_input_within_a_gigabyte)
{
    assert_refused("{\"type\":\"x\",\"a\":\"", "a", "4 MiB");
    assert_refused("{\"type\":\"x\",\"a\":[", "{},", "4 MiB");
    assert_refused("{\"type\":\"x\",\"a\":", "[", "32");
}
