/* The programs here are clean unless it says otherwise, so only lost evidence can fail them. */
#include <sys/stat.h>
#include <unistd.h>

#include "judge.h"

static const char hindered[] = TEST_PROGRAMS "/survival_hindered";

static void assert_warned_once(test_result result, const char *cause)
{
    assert_contains(result.out, "unharmed\n");
    cr_assert_eq(count_occurrences(result.err, "tidyscope: evidence is incomplete: "), 1, "%s",
                 result.err);
    assert_contains(result.err, cause);
}

static void assert_check_gives(int status)
{
    assert_status(test_tidyscope("check", "--allow-empty", test_path("out")), status);
}

static void try_linked(const char *name, const char *cause)
{
    test_result result = run_recorded(WORDS(hindered, name, "clean"), "summary=0", NULL);
    assert_status(result, 0);
    assert_warned_once(result, cause);
    assert_check_gives(3);
}

/* The hindered process is a child, beside one that records well. */
static test_result run_as_a_child(const char *name)
{
    const char *script = test_format("$0 free clean && $0 %s clean && chmod 700 out", name);
    return run_recorded(WORDS(TEST_TIDYSCOPE, "run", "--", "sh", "-c", script, hindered), "", NULL);
}

static void try_child(const char *name, const char *cause)
{
    test_result result = run_as_a_child(name);
    assert_status(result, 3);
    assert_contains(result.err, cause);
    assert_check_gives(3);
}

Test(disk, with_room_passes)
{
    assert_status(run_as_a_child("free"), 0);
    assert_check_gives(0);
}

Test(disk, that_is_full_does_not_pass_even_beside_an_earlier_clean_run)
{
    assert_status(run_as_a_child("free"), 0);
    try_linked("full", "No space left");
}

Test(disk, that_fills_up_does_not_pass)
{
    try_linked("filling", "No space left");
}

Test(disk, that_is_full_for_a_child_does_not_pass)
{
    try_child("full", "The recording is empty");
}

Test(disk, that_fills_up_for_a_child_does_not_pass)
{
    try_child("filling", "No space left");
}

Test(folder, that_a_child_cannot_write_to_does_not_pass)
{
    try_child("locked_out", "Permission denied");
}

Test(folder, that_a_forked_worker_cannot_write_to_does_not_pass)
{
    try_linked("fork", "Permission denied");
}

Test(folder, that_is_unwritable_does_not_pass)
{
    cr_assert_eq(mkdir(test_path("out"), 0700), 0);
    test_result result =
        run_recorded(WORDS(hindered, "locked_out", "clean"), "summary=0:exitcode=9", NULL);
    assert_status(result, 9);
    assert_warned_once(result, "Permission denied");
    assert_status(test_tidyscope("check", test_path("out")), 3);
    /* Not even root can write to this one. */
    assert_status(test_tidyscope("check", "--allow-empty", "/proc/sys/kernel/random"), 3);
}

Test(descriptors, that_ran_out_for_a_while_still_leave_the_leak_named)
{
    assert_warned_once(run_recorded(WORDS(hindered, "descriptors", "leak"), "", NULL),
                       "Too many open files");
    assert_blames(test_only_finding(test_report(test_path("out")), "leak"), WORKLOAD, "LEAK");
}
