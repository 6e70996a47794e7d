/* The caller never releases, or misses a path. */
#include "scenario.h"

/* A detector only borrows each video frame. */
static void borrowed_frame(bool faulty)
{
    for (int i = 0; i < 40; i++) {
        tidy_tensor frame = TENSOR(tidy_device_host(), 48, 64, 3); /* FRAME */
        scenario_work(tidy_device_host());
        if (!faulty) tidy_dispose(frame);
        scenario_step();
    }
}

static void borrowed_frame_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "FRAME");
    assert_integer(found, "tensors", 40);
    assert_integer(found, "bytes", 40 * 48 * 64 * 3 * 4);
    assert_text(found, "cause", "unowned");
}

SCENARIO(callers, borrowed_frame)

static const void *engine_run_session(void)
{
    tidy_kernel kernel = tidy_kernel_begin_unchecked("SessionRun");
    const void *output = scenario_key();
    NOTE(output, tidy_device_host(), 4000);
    tidy_kernel_end(kernel, NULL, 0);
    return output;
}

/* Each run returns a new output, and the pointer to the last is overwritten. */
static void overwritten_output(bool faulty)
{
    const void *output = NULL;
    for (int i = 0; i < 30; i++) {
        if (!faulty) tidy_note_dispose(output);
        output = engine_run_session(); /* RUN */
        scenario_step();
    }
    tidy_note_dispose(output);
}

static void overwritten_output_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "RUN");
    assert_text(found, "kernel", "SessionRun");
    assert_integer(found, "tensors", 29);
}

SCENARIO(callers, overwritten_output)

/* The large values are released, and the small array that listed them is not. */
static void array_of_outputs(bool faulty)
{
    for (int i = 0; i < 100; i++) {
        const void *array = scenario_key();
        const void *value = scenario_key();
        NOTE(array, tidy_device_host(), 16); /* ARRAY */
        NOTE(value, tidy_device_host(), 64 * MIB);
        tidy_note_dispose(value);
        if (!faulty) tidy_note_dispose(array);
        scenario_step();
    }
}

static void array_of_outputs_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "ARRAY");
    assert_integer(found, "bytes", 1600);
}

SCENARIO(callers, array_of_outputs)

/* Loading makes two contexts that freeing forgets, and there can be only 64. */
static void contexts(bool faulty)
{
    tidy_device pool = tidy_device_simulated("contexts", 0, 0);
    tidy_dtype context = tidy_dtype_opaque("context", 1, 0);
    tidy_device_set_budget(pool, 0, 64);
    for (int i = 0; i < 22; i++) {
        tidy_tensor made[2];
        for (int at = 0; at < 2; at++)
            made[at] = tidy_tensor_new(pool, context, 0, NULL); /* CONTEXT */
        tidy_dispose(tidy_tensor_new(tidy_device_host(), context, 0, NULL));
        for (int at = 0; !faulty && at < 2; at++) tidy_dispose(made[at]);
        scenario_step();
    }
}

static void contexts_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "CONTEXT");
    assert_integer(found, "tensors", 44);
    json_t *steps = test_json_at(found, "steps_to_oom");
    json_int_t left = json_integer_value(steps ? steps : test_json_at(found, "iterations_to_oom"));
    cr_assert(left >= 10 && left <= 12, "the 33rd cycle fails: %s", test_json_dump(found));
}

SCENARIO(callers, contexts)

/* A plan's buffers die together, all but one. */
static void survivor_among_siblings(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    for (int i = 0; i < 25; i++) {
        tidy_tensor points = TENSOR(gpu, 1000);
        tidy_tensor index = TENSOR(gpu, 1000); /* SIBLING */
        tidy_tensor weights = TENSOR(gpu, 1000);
        tidy_dispose(points);
        tidy_dispose(weights);
        if (!faulty) tidy_dispose(index);
        scenario_step();
    }
}

static void survivor_among_siblings_verdict(const json_t *report)
{
    assert_blames(scenario_only(report, "leak"), __FILE__, "SIBLING");
}

SCENARIO(callers, survivor_among_siblings)

static bool upload(int request, bool faulty)
{
    tidy_tensor block = TENSOR(tidy_device_host(), 256); /* BLOCK */
    bool copy_failed = request % 170 == 60;
    if (copy_failed && faulty) return false;
    tidy_dispose(block); /* FREED */
    return !copy_failed;
}

static void error_path(bool faulty)
{
    for (int i = 0; i < 1000; i++) {
        (void)upload(i, faulty);
        scenario_step();
    }
}

static void error_path_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "BLOCK");
    assert_integer(found, "tensors", 6);
    assert_text(found, "cause", "partial");
    assert_says(found, "994 of 1,000 were disposed");
    assert_says(found, "the survivors are from");
    assert_text(found, "related.0.role", "disposed");
    assert_integer(found, "related.0.blame.line", test_marker_line(__FILE__, "FREED"));
}

SCENARIO(callers, error_path)

static void events(bool faulty)
{
    tidy_dtype event = tidy_dtype_opaque("event", 1, 0);
    for (int i = 0; i < 50; i++) {
        const void *key = scenario_key();
        tidy_note_new(key, tidy_device_foreign("cuda:0"), event, 0, NULL); /* EVENT */
        scenario_work(tidy_device_host());
        if (!faulty) tidy_note_dispose(key);
        scenario_step();
    }
}

static void events_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "EVENT");
    assert_integer(found, "tensors", 50);
    assert_says(found, "rising 1 tensor per");
}

SCENARIO(callers, events)

/* Dead objects wait for a collector, which memory pressure does not wake. */
static void late_collector(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", 11 * GIB, 0);
    tidy_tensor garbage[32];
    int count = 0;
    for (int i = 0; i < 200; i++) {
        garbage[count] = BYTES(gpu, faulty ? 420 * MIB : 4 * MIB); /* GARBAGE */
        if (!garbage[count++].id) return;
        scenario_work(tidy_device_host());
        for (bool collects = count == 32; collects && count > 0;) tidy_dispose(garbage[--count]);
        scenario_step();
    }
}

static void late_collector_verdict(const json_t *report)
{
    assert_blames(test_only_finding(report, "leak"), __FILE__, "GARBAGE");
    assert_integer(test_only_finding(report, "leak"), "tensors", 26);
    assert_text(test_only_finding(report, "out-of-memory"), "cause", "leak");
}

SCENARIO(callers, late_collector)

/* Small wrappers own large buffers, so the collector runs only at the end. */
static void idle_collector(bool faulty)
{
    const void *wrappers[1000];
    for (int i = 0; i < 1000; i++) {
        wrappers[i] = scenario_key();
        NOTE(wrappers[i], tidy_device_host(), 4 * MIB); /* WRAPPED */
        if (!faulty) tidy_note_dispose(wrappers[i]);
        scenario_step();
    }
    for (int i = 0; i < 1000; i++) tidy_note_dispose(wrappers[i]); /* COLLECTED */
}

static void idle_collector_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "WRAPPED");
    assert_integer(found, "bytes", 4000 * MIB);
    assert_integer(found, "related.0.blame.line", test_marker_line(__FILE__, "COLLECTED"));
}

SCENARIO(callers, idle_collector)
