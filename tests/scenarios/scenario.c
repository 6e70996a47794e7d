#include "scenario.h"

static bool steps_are_marked;

void scenario_begin(bool marks_steps)
{
    steps_are_marked = marks_steps;
    cr_assert_eq(setenv("TMPDIR", test_folder(), 1), 0);
    cr_assert_eq(tidy_options_set("summary=0:warn=0:skip=^engine_"), TIDY_OK);
}

void scenario_step(void)
{
    if (steps_are_marked) tidy_step();
}

void scenario_work(tidy_device device)
{
    TIDY_SCOPE("work");
    (void)TENSOR(device, 8);
    (void)TENSOR(device, 4);
}

const void *scenario_key(void)
{
    static uintptr_t last;
    return (const void *)++last;
}

int scenario_random(int bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)bound);
}

json_t *scenario_report(void)
{
    const char *path = test_path("snapshot.json");
    cr_assert_eq(tidy_snapshot_write(path), TIDY_OK, "%s", tidy_last_error());
    return test_report(path);
}

static size_t count_alarms(const json_t *report)
{
    return test_count_findings(report, "error") + test_count_findings(report, "warning");
}

void scenario_assert_healthy(const json_t *report)
{
    cr_assert(json_is_true(test_json_at(report, "complete")), "%s", test_json_dump(report));
    cr_assert_eq(count_alarms(report), 0, "%s", test_json_dump(report));
}

json_t *scenario_only(const json_t *report, const char *kind)
{
    cr_assert_eq(count_alarms(report), 1, "%s", test_json_dump(report));
    return test_only_finding(report, kind);
}
