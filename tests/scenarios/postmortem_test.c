/* What is said when a request fails. */
#include "scenario.h"

static void load_photo(tidy_device gpu, uint64_t bytes)
{
    (void)BYTES(gpu, bytes); /* PHOTO */
}

static void run_until_full(uint64_t photo_bytes)
{
    tidy_device gpu = tidy_device_simulated("gpu", GIB, 0);
    for (;;) {
        load_photo(gpu, photo_bytes);
        tidy_kernel kernel = tidy_kernel_begin("Concat");
        tidy_tensor square = BYTES(gpu, 200 * MIB); /* VICTIM */
        tidy_kernel_end(kernel, &square, 1);
        if (!square.id) return;
        tidy_dispose(square);
        scenario_step();
    }
}

static void check_post_mortem(bool marks_steps, uint64_t photo_bytes)
{
    scenario_begin(marks_steps);
    run_until_full(photo_bytes);
    const char *error = test_format("%s", tidy_last_error());
    cr_assert_eq(tidy_last_status(), TIDY_ERROR_OUT_OF_MEMORY);
    assert_contains(error, "out of memory: Concat asked gpu for 200 MiB (uint8[209715200])");
    assert_contains(error, "the cause is a leak at ");
    assert_contains(error, test_format("postmortem_test.c:%d in load_photo",
                                       test_marker_line(__FILE__, "PHOTO")));
    assert_lacks(error, "\n");

    size_t count = 0;
    const char *snapshot = test_glob(test_path("tidyscope-oom-*.json"), &count)[0];
    cr_assert_eq(count, 1);
    assert_contains(error, snapshot);
    json_t *found = test_only_finding(test_report(snapshot), "out-of-memory");
    assert_text(found, "cause", "leak");
    assert_blames(found, __FILE__, "PHOTO");
    assert_text(found, "related.0.role", "request");
    assert_integer(found, "related.0.blame.line", test_marker_line(__FILE__, "VICTIM"));
    json_t *tensors = test_json_at(test_parse_json(test_read_file(snapshot)), "tensors");
    cr_assert_eq(json_array_size(tensors), tidy_memory().tensors);
}

Test(postmortem, names_the_leak_and_not_its_victim)
{
    check_post_mortem(true, 10 * MIB);
}

Test(postmortem, names_it_without_steps)
{
    check_post_mortem(false, 10 * MIB);
}

Test(postmortem, names_it_after_only_a_few_steps)
{
    check_post_mortem(true, 150 * MIB);
}

Test(postmortem, names_it_after_only_a_few_iterations)
{
    check_post_mortem(false, 150 * MIB);
}

Test(postmortem, holds_when_the_program_carries_on)
{
    scenario_begin(true);
    run_until_full(10 * MIB);
    for (int i = 0; i < 1000; i++) {
        scenario_work(tidy_device_host());
        scenario_step();
    }
    json_t *report = scenario_report();
    assert_blames(test_only_finding(report, "leak"), __FILE__, "PHOTO");
    assert_text(test_only_finding(report, "out-of-memory"), "cause", "leak");
}

Test(postmortem, blames_no_leak_for_a_model_that_does_not_fit)
{
    scenario_begin(false);
    tidy_device gpu = tidy_device_simulated("gpu", GIB, 0);
    for (tidy_tensor weights; (weights = BYTES(gpu, 20 * MIB)).id;) tidy_keep(weights);
    assert_contains(tidy_last_error(), "the cause is the working set");
    assert_text(scenario_only(scenario_report(), "out-of-memory"), "cause", "working-set");
}

static void check_starved(const char *how, const char *options)
{
    const char *source = test_format("%s/tests/scenarios/programs/starved.c", TEST_SOURCE_ROOT);
    const char *environment =
        test_format("TIDYSCOPE_OPTIONS=%s:output=%s", options, test_path("run"));
    test_result result =
        test_execute((test_command){WORDS(STARVED, how), WORDS(environment), NULL, NULL});
    assert_status(result, 0);
    assert_contains(result.out, "out of memory: the program asked host for 3 MiB");
    assert_contains(result.out,
                    test_format("starved.c:%d in main", test_marker_line(source, "LEAK")));
    size_t count = 0;
    const char *snapshot = test_glob(test_path("run/tidyscope-oom-*.json"), &count)[0];
    cr_assert_eq(count, 1, "%s", result.out);
    assert_text(test_only_finding(test_report(snapshot), "out-of-memory"), "cause", "leak");
    assert_blames(test_only_finding(test_report(test_path("run")), "out-of-memory"), source,
                  "LEAK");
}

/* With no early warning, debug information is first read once memory is gone. */
Test(postmortem, works_when_the_address_space_is_used_up)
{
    check_starved("address-space", "warn=0");
}

Test(postmortem, works_when_every_malloc_fails)
{
    check_starved("heap", "warn=1");
}
