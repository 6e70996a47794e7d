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

/* `lines` is a command whose output never ends, so only a limit can stop the reader. */
static void assert_refused(const char *lines, const char *cause)
{
    const char *script = test_format("%s { head -n 1 \"$1\"; %s; } | \"$0\" check /dev/stdin",
                                     TEST_SANITIZED ? "" : "ulimit -v 1000000;", lines);
    const char *recording = TEST_SOURCE_ROOT "/tests/compatibility/v1/clean.jsonl";
    test_result result = test_run("sh", "-c", script, TEST_TIDYSCOPE, recording);
    assert_status(result, 2);
    assert_contains(result.err, "/dev/stdin:");
    assert_contains(result.err, cause);
}

static const char *endless_line(const char *start, const char *repeated)
{
    return test_format("printf %%s '{\"type\":\"x\",\"a\":%s'; yes '%s' | tr -d '\\n'", start,
                       repeated);
}

Test(limits, refuse_an_endless_line_within_a_gigabyte)
{
    assert_refused(endless_line("\"", "a"), ":2: a line is longer than 4 MiB");
    assert_refused(endless_line("[", "{},"), ":2: a line is longer than 4 MiB");
    assert_refused(endless_line("", "["), ":2: nested more than 32 deep");
}

/* In `members`, & is the line's id. */
static const char *endless_lines(const char *type, const char *members)
{
    return test_format("seq inf | sed 's/.*/{\"type\":\"%s\",\"id\":&%s}/'", type, members);
}

Test(limits, refuse_endless_lines_within_a_gigabyte)
{
    assert_refused(endless_lines("module", ",\"path\":\"&\",\"build_id\":\"\""),
                   "more than 16384 modules");
    assert_refused(endless_lines("event", ",\"kind\":\"misuse\""), "more than 262144 events");
    assert_refused(endless_lines("site", ""), "more than 1048576 sites");
}

static const char *endless_history(int sites)
{
    return test_format(
        "seq %d | sed 's/.*/{\"type\":\"site\",\"id\":&}/'; rows=$(seq -s, -f '[%%g]' %d); i=0; "
        "while printf '{\"type\":\"samples\",\"sites\":[%%s]}\\n{\"type\":\"interval\",\"id\":%%d,"
        "\"after\":%%d,\"rows\":%d}\\n' $rows $((i + 1)) $i; do i=$((i + 1)); done",
        sites, sites, sites);
}

Test(limits, refuse_an_endless_history_within_a_gigabyte)
{
    assert_refused(endless_history(1), "more than 16384 intervals");
    assert_refused(endless_history(2000), "512 MiB");
}
