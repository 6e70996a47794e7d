#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/random.h"
#include "judge.h"

#define VICTIM TEST_PROGRAMS "/survival_victim"

/* Fewer steps than this may still be undecided. */
enum { SURE_STEPS = 40 };

static uint64_t steps_taken(void)
{
    uint64_t steps = 0;
    FILE *file = fopen(test_path("progress"), "rbe");
    cr_assert(file && fread(&steps, sizeof steps, 1, file) == 1);
    cr_assert_eq(fclose(file), 0);
    return steps;
}

/* Returns whether the leak was named. */
static bool kill_once(const char *moment, const char *when, int leak_line)
{
    assert_status(run_recorded(WORDS(VICTIM, moment, "leak"), "warn=0", when), 128 + SIGKILL);
    int steps = (int)steps_taken();
    judgement found = judge_and_clear();
    cr_assert(found.status != 0 && !found.complete, "%s passed after %d steps", when, steps);
    cr_assert_eq(found.cut_short || !found.observed, true);
    if (steps < SURE_STEPS) return false;
    cr_assert(found.cut_short && found.errors == 1 && found.leak_line == leak_line,
              "after %d steps: %zu errors, line %d", steps, found.errors, found.leak_line);
    cr_assert_geq(found.leaked_tensors, (uint64_t)steps * 3 / 4, "%d of %d",
                  (int)found.leaked_tensors, steps);
    return true;
}

static int kill_often(const char *moment, int kills, uint32_t first_step, uint32_t last_step)
{
    int leak_line = test_marker_line(WORKLOAD, "LEAK");
    int named = 0;
    uint64_t seed = 1;
    for (int i = 0; i < kills; i++) {
        uint32_t step = first_step + random_below(&seed, last_step - first_step + 1);
        uint32_t delay_ns = random_below(&seed, 1000000);
        named += kill_once(moment, test_format("KILL_AT=%u,%u", step, delay_ns), leak_line);
    }
    return named;
}

Test(kills, at_800_random_moments_leave_the_leak_named_and_the_run_cut_short)
{
    int named = kill_often("any_time", 100, 0, SURE_STEPS - 1);
    named += kill_often("any_time", 700, SURE_STEPS, 2 * SURE_STEPS);
    cr_assert_geq(named, 700);
}

Test(kills, at_200_random_moments_of_a_compaction_do_too)
{
    cr_assert_eq(kill_often("compaction", 200, SURE_STEPS, SURE_STEPS), 200);
    size_t interrupted = 0;
    test_glob(test_path("out/.tidyscope-*.tmp"), &interrupted);
    cr_log_info("%zu came before the rename", interrupted);
    cr_assert_gt(interrupted, 0);
}

Test(kills, of_a_clean_program_name_no_leak_and_do_not_pass)
{
    assert_status(run_recorded(WORDS(VICTIM, "compaction", "clean"), "", "KILL_AT=100,0"),
                  128 + SIGKILL);
    judgement found = judge_and_clear();
    cr_assert(found.status == 3 && found.cut_short && found.errors == 0);
}

Test(kills, by_a_crash_leave_the_leak_named)
{
    test_command command = {.words = WORDS(VICTIM, "crash", "leak"),
                            .environment = WORDS("ASAN_OPTIONS=handle_segv=0"),
                            .directory = test_folder()};
    test_result result = test_record_with(NULL, command);
    assert_status(result, 128 + SIGSEGV);
    assert_blames(test_only_finding(result.report, "leak"), WORKLOAD, "LEAK");
    assert_contains(test_json_text(result.report, "gaps.0"), "cut short by signal 11");

    command.words = WORDS(VICTIM, "crash", "clean");
    assert_status(test_tidyscope("check", test_record_with(NULL, command).recordings), 3);
}
