#include <sys/wait.h>
#include <unistd.h>

#include "evidence/helpers.h"

EngineSuite(forks);

/* The child ends as a killed one would, so its recording is what it had written by then. */
static void run_child(int leaks)
{
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < leaks; i++) {
            new_bytes(8); /* CHILD */
            tidy_step();
        }
        _exit(0);
    }
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
}

static size_t count_recordings(void)
{
    size_t count = 0;
    test_glob(test_path("out/*.jsonl"), &count);
    return count;
}

Test(forks, record_only_if_they_make_tensors_and_are_judged_on_those_alone)
{
    assert_ok(tidy_options_set(test_format("output=%s", test_path("out"))));
    for (int i = 0; i < 50; i++) {
        new_bytes(1000); /* PARENT */
        tidy_step();
    }
    run_child(0);
    cr_assert_eq(count_recordings(), 1);
    run_child(100);
    cr_assert_eq(count_recordings(), 2);
    json_t *report = test_report(test_path("out"));
    cr_assert_eq(test_count_findings(report, "leak"), 2);
    assert_blames_here(test_finding(report, "leak", 0), "PARENT");
    json_t *of_child = test_finding(report, "leak", 1);
    assert_blames_here(of_child, "CHILD");
    cr_assert_neq(test_json_integer(of_child, "process.pid"), getpid());
    cr_assert_eq(test_json_integer(of_child, "bytes"), 8 * test_json_integer(of_child, "tensors"));
}
