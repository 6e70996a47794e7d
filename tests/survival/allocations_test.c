/* Fails the library's allocations one after another, in a tour of its API. */
#include <unistd.h>

#include "judge.h"

static void assert_warned_once_of_each_loss(const char *err, const char *fault)
{
    for (const char *at = err; (at = strstr(at, "tidyscope: evidence is incomplete")); at++) {
        const char *line = test_format("%.*s", (int)strcspn(at, "\n"), at);
        cr_assert_eq(count_occurrences(err, line), 1, "%s:\n%s", fault, err);
    }
}

/* Returns false past the last allocation. */
static bool fail_one(const char *fault, bool leaks)
{
    const char *const *words =
        WORDS(TEST_PROGRAMS "/survival_tour", "tour", leaks ? "leak" : "clean");
    /* Shallow stacks spare each run the reading of libc's debug information. */
    test_result result = run_recorded(words, "events=16:depth=2", fault);
    cr_assert(result.status == 0 && strcmp(result.out, "unharmed\n") == 0, "%s: status %d\n%s%s",
              fault, result.status, result.out, result.err);
    bool injected = unlink(test_path("injected")) == 0;
    judgement found = judge_and_clear();
    assert_warned_once_of_each_loss(result.err, fault);
    if (!found.complete)
        cr_expect(strstr(result.err, "evidence is incomplete"), "%s gave no warning", fault);
    if (leaks && found.complete)
        cr_expect(found.leaked_tensors >= 39, "%s hid the leak:\n%s", fault, result.err);
    if (leaks) cr_expect_neq(found.status, 0, "%s passed", fault);
    else cr_expect_eq(found.leaked_tensors, 0, "%s made up a leak", fault);
    if (!injected) cr_assert(found.complete && found.errors == (leaks ? 4 : 0), "%s", result.err);
    return injected;
}

static void fail_each(const char *variable, bool leaks)
{
    int site = 1;
    while (fail_one(test_format("%s=%d", variable, site), leaks)) site++;
    cr_log_info("%d allocations were failed", site - 1);
    cr_assert_gt(site, 100);
}

Test(allocations, that_fail_once_never_hide_a_leak)
{
    fail_each("FAIL_ONCE", true);
}

Test(allocations, that_fail_for_good_never_hide_a_leak)
{
    fail_each("FAIL_FROM", true);
}

Test(allocations, that_fail_once_never_make_up_a_leak)
{
    fail_each("FAIL_ONCE", false);
}
