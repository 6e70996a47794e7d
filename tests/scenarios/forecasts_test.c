/* Each program runs until it really fails. A forecast that was made a quarter of the way there must
 * be within 10% of what was left. */
#include <math.h>
#include <unistd.h>

#include "scenario.h"

/* One iteration; false if memory ran out. */
typedef bool (*program)(tidy_device device, int iteration);

static void check_forecast(program iterate, tidy_device device, int quarter, const char *kind,
                           bool marks_steps)
{
    int iteration = 0;
    double forecast = -1;
    const char *said = "no forecast";
    for (; iterate(device, iteration); iteration++) {
        scenario_step();
        if (iteration + 1 != quarter) continue;
        json_t *found = test_finding(scenario_report(), kind, 0);
        said = test_json_dump(found);
        forecast = test_json_number(found, marks_steps ? "steps_to_oom" : "iterations_to_oom");
    }
    double left = iteration + 1 - quarter;
    cr_assert(iteration >= quarter * 3.8, "it failed after only %d", iteration);
    cr_assert_leq(fabs(forecast / left - 1), 0.1, "%.0f were left after %s", left, said);
    assert_text(test_finding(scenario_report(), "out-of-memory", 0), "cause", kind);
}

#define FORECAST(name, device, quarter, kind)                                                      \
    Test(forecasts, name##_with_steps)                                                             \
    {                                                                                              \
        scenario_begin(true);                                                                      \
        check_forecast(name, device, quarter, kind, true);                                         \
    }                                                                                              \
    Test(forecasts, name##_without_steps)                                                          \
    {                                                                                              \
        scenario_begin(false);                                                                     \
        check_forecast(name, device, quarter, kind, false);                                        \
    }

static tidy_device card(uint64_t capacity_bytes)
{
    return tidy_device_simulated("gpu", capacity_bytes, 0);
}

static bool use_briefly(tidy_device device, uint64_t bytes)
{
    tidy_tensor workspace = BYTES(device, bytes);
    return workspace.id && tidy_dispose(workspace) == TIDY_OK;
}

static bool large_transient(tidy_device device, int iteration)
{
    (void)iteration;
    return BYTES(device, MIB).id && use_briefly(device, 600 * MIB);
}

FORECAST(large_transient, card(1000 * MIB), 100, "leak")

static bool occasional_transient(tidy_device device, int iteration)
{
    return BYTES(device, MIB).id && use_briefly(device, iteration % 10 == 9 ? 600 * MIB : MIB);
}

FORECAST(occasional_transient, card(1000 * MIB), 100, "leak")

static bool varying_sizes(tidy_device device, int iteration)
{
    (void)iteration;
    return BYTES(device, (uint64_t)(512 + scenario_random(1024)) * KIB).id &&
           use_briefly(device, MIB);
}

FORECAST(varying_sizes, card(800 * MIB), 200, "leak")

static bool quadratic(tidy_device device, int iteration)
{
    return BYTES(device, (uint64_t)(iteration + 1) * 64 * KIB).id && use_briefly(device, 100 * MIB);
}

FORECAST(quadratic, card(1350 * MIB), 50, "leak")

static bool cubic(tidy_device device, int iteration)
{
    return BYTES(device, (uint64_t)(iteration + 1) * (uint64_t)(iteration + 1) * KIB).id &&
           use_briefly(device, MIB);
}

FORECAST(cubic, card(2650 * MIB), 50, "leak")

static bool exponential(tidy_device device, int iteration)
{
    return BYTES(device, 100000 * pow(1.05, iteration)).id && use_briefly(device, MIB);
}

FORECAST(exponential, card(4700 * MIB), 40, "leak")

static bool concat(tidy_device device, int iteration)
{
    static tidy_tensor matrix;
    tidy_tensor longer = BYTES(device, (uint64_t)(iteration + 1) * MIB);
    if (longer.id && matrix.id) tidy_dispose(matrix);
    matrix = longer;
    return longer.id;
}

FORECAST(concat, card(400 * MIB), 50, "growth")

static bool two_leaks(tidy_device device, int iteration)
{
    (void)iteration;
    if (!BYTES(device, 3 * MIB).id) return false;
    return BYTES(device, MIB).id && use_briefly(device, MIB);
}

FORECAST(two_leaks, card(800 * MIB), 50, "leak")

static tidy_device budgeted(uint64_t max_bytes, uint64_t max_tensors, bool on_scope)
{
    tidy_device gpu = card(100 * GIB);
    if (on_scope) tidy_scope_set_budget(tidy_scope_begin("server"), max_bytes, max_tensors);
    else tidy_device_set_budget(gpu, max_bytes, max_tensors);
    return gpu;
}

static bool device_bytes(tidy_device device, int iteration)
{
    return large_transient(device, iteration);
}

FORECAST(device_bytes, budgeted(800 * MIB, 0, false), 50, "leak")

static bool device_count(tidy_device device, int iteration)
{
    return large_transient(device, iteration);
}

FORECAST(device_count, budgeted(0, 200, false), 50, "leak")

static bool scope_bytes(tidy_device device, int iteration)
{
    return large_transient(device, iteration);
}

FORECAST(scope_bytes, budgeted(800 * MIB, 0, true), 50, "leak")

static bool noted(tidy_device device, int iteration)
{
    tidy_note next = {sizeof next, .key = scenario_key(), .device = device, .rank = -1,
                      .bytes = 10 * MIB};
    scenario_work(tidy_device_host());
    if (iteration == 200) tidy_note_failure(&next, TIDY_ERROR_OUT_OF_MEMORY, NULL);
    return iteration < 200 && tidy_note_add(&next).id;
}

static tidy_device foreign_card(void)
{
    tidy_device gpu = tidy_device_foreign("cuda:0");
    tidy_device_set_limits(gpu, &(tidy_limits){sizeof(tidy_limits), .capacity_bytes = 2000 * MIB});
    return gpu;
}

FORECAST(noted, foreign_card(), 50, "leak")

Test(forecasts, go_by_the_memory_of_the_host)
{
    scenario_begin(true);
    for (int i = 0; i < 30; i++) {
        NOTE(scenario_key(), tidy_device_host(), MIB);
        scenario_step();
    }
    json_t *found = scenario_only(scenario_report(), "leak");
    double limit_bytes = test_json_number(found, "limit_bytes");
    cr_assert_leq(limit_bytes, (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    cr_assert_leq(fabs(test_json_number(found, "steps_to_oom") / (limit_bytes / MIB - 30) - 1),
                  0.1);
}
