/* The kernel's own OOM killer. It needs a cgroup that the test may divide, which guest.sh gives it;
 * without one, the SIGKILLs of kills_test.c stand in. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "judge.h"

static const char victim[] = TEST_PROGRAMS "/survival_victim";

static test_result hoard_within_128_mib(const char *twin, const char **out_events)
{
    const char *parent = getenv("TIDYSCOPE_TEST_CGROUP");
    if (!parent) cr_skip_test("TIDYSCOPE_TEST_CGROUP names no delegated cgroup");
    const char *group = test_format("%s/tidyscope-test-%d", parent, (int)getpid());
    cr_assert_eq(mkdir(group, 0700), 0);
    test_write_file(test_format("%s/memory.max", group), "128M");
    const char *swap = test_format("%s/memory.swap.max", group);
    if (access(swap, F_OK) == 0) test_write_file(swap, "0");
    test_result result = test_record("sh", "-c", "echo $$ >$1/cgroup.procs && exec $0 hoard $2",
                                     victim, group, twin);
    *out_events = test_read_file(test_format("%s/memory.events", group));
    cr_assert_eq(rmdir(group), 0);
    return result;
}

Test(oom_killer, leaves_the_leak_named_and_the_run_cut_short)
{
    const char *events = NULL;
    test_result result = hoard_within_128_mib("leak", &events);
    assert_contains(events, "oom_kill 1\n");
    assert_status(result, 137);
    const json_t *leak = test_only_finding(result.report, "leak");
    assert_blames(leak, TEST_SOURCE_ROOT "/tests/survival/programs/victim.c", "HOARD");
    cr_assert_geq(test_json_integer(leak, "tensors"), 64);
    assert_contains(test_json_text(result.report, "gaps.0"), "cut short by signal 9");
    assert_contains(result.err, "warning[leak]");
    assert_status(test_tidyscope("check", result.recordings), 23);
}

Test(oom_killer, spares_the_clean_twin)
{
    const char *events = NULL;
    assert_clean(hoard_within_128_mib("clean", &events));
    assert_contains(events, "oom_kill 0\n");
}
