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

static test_result check(const char *flag)
{
    return run_recorded(WORDS(TEST_TIDYSCOPE, "check", flag, "out"), "", NULL);
}

static void assert_check_gives(int status)
{
    assert_status(check("--allow-empty"), status);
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

Test(disk, that_limits_the_size_of_a_file_does_not_pass)
{
    try_linked("file_limit", "File too large");
}

/* "out" is a small tmpfs that only the script sees, and holds a clean run. In `hindrance`, $0 is
 * the program. The status is that of `check`. */
static test_result try_on_a_real_disk(const char *hindrance)
{
    const char *mount = "mkdir -p out && mount -t tmpfs -o size=1m,nr_inodes=16 tidyscope out";
    if (run_recorded(WORDS("unshare", "-rm", "sh", "-c", mount), "", NULL).status != 0)
        cr_skip_test("this machine gives no mount namespace");
    const char *script =
        test_format("%s && $0 free clean >earlier && $1 check out >earlier && { %s; } 2>filling && "
                    "TIDYSCOPE_OPTIONS=$2 $0 free clean && $1 check out",
                    mount, hindrance);
    return run_recorded(WORDS("unshare", "-rm", "sh", "-c", script, hindered, TEST_TIDYSCOPE,
                              "output=out:summary=0:run_id=later"),
                        "summary=0", NULL);
}

static void assert_real_disk_fails(const char *hindrance, const char *cause)
{
    test_result result = try_on_a_real_disk(hindrance);
    assert_status(result, 3);
    assert_warned_once(result, cause);
}

Test(real_disk, with_room_passes)
{
    assert_status(try_on_a_real_disk("true"), 0);
}

Test(real_disk, that_is_full_does_not_pass)
{
    assert_real_disk_fails("! cat /dev/zero >out/filler", "No space left");
}

Test(real_disk, that_fills_up_does_not_pass)
{
    assert_real_disk_fails("! cat /dev/zero >out/filler && truncate -s -8192 out/filler",
                           "No space left");
}

/* In these two the program leaves no trace anywhere, as if `check` ran in another container. */
Test(real_disk, that_has_no_inode_left_does_not_pass)
{
    assert_real_disk_fails("! touch $(seq -f out/%g 16) && export TMPDIR=/dev/null",
                           "No space left");
}

Test(real_disk, that_is_read_only_does_not_pass_unless_a_run_is_named)
{
    const char *hindrance = "mount -o remount,bind,ro out && export TMPDIR=/dev/null && "
                            "$1 check out/*.jsonl >earlier";
    assert_real_disk_fails(hindrance, "Read-only");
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

static void try_after_a_clean_run(const char *name, const char *cause)
{
    assert_status(run_recorded(WORDS(hindered, "free", "clean"), "run_id=first", NULL), 0);
    assert_check_gives(0);
    cr_assert_eq(chmod(test_folder(), 0733), 0); /* for the trace of another user */
    assert_warned_once(run_recorded(WORDS(hindered, name, "clean"), "summary=0", NULL), cause);
    cr_assert_eq(chmod(test_path("out"), 0700), 0);
    test_result result = check("--allow-empty");
    assert_status(result, 3);
    assert_contains(result.out, "a process could write nothing into out");
    assert_status(check("--run-id=first"), 0);

    assert_status(run_recorded(WORDS(hindered, "free", "clean"), "run_id=third", NULL), 0);
    assert_check_gives(0);
    assert_status(check("--all-runs"), 3);
}

Test(folder, that_the_latest_run_was_locked_out_of_does_not_pass_on_an_earlier_one)
{
    try_after_a_clean_run("locked_out", "Permission denied");
}

Test(descriptors, that_ran_out_for_good_do_not_pass_on_an_earlier_run)
{
    try_after_a_clean_run("no_descriptors", "Too many open files");
}

Test(descriptors, that_ran_out_for_a_while_still_leave_the_leak_named)
{
    assert_warned_once(run_recorded(WORDS(hindered, "descriptors", "leak"), "", NULL),
                       "Too many open files");
    assert_blames(test_only_finding(test_report(test_path("out")), "leak"), WORKLOAD, "LEAK");
}
