#include "viewing/views.h"

static json_t *timeline_of(const char *path)
{
    return test_parse_json(views_render("timeline", path));
}

static int64_t most(const json_t *owner, const char *key)
{
    const json_t *samples = test_json_at(owner, "samples");
    int64_t found = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        int64_t value = test_json_integer(json_array_get(samples, i), key);
        if (value > found) found = value;
    }
    return found;
}

static json_t *gpu_of(const json_t *timeline)
{
    json_t *gpu = views_last(timeline, "devices");
    cr_assert_str_eq(test_json_text(gpu, "name"), "gpu");
    return gpu;
}

Test(timeline, follows_a_leak_in_the_totals_its_device_and_its_site)
{
    json_t *timeline = timeline_of(record_subject("weights", "leak"));
    json_t *end = views_last(timeline, "samples");
    cr_assert_eq(test_json_integer(end, "step"), STEPS);
    cr_assert_eq(test_json_integer(end, "tensors"), STEPS + 1);
    cr_assert_eq(test_json_integer(end, "buffers"), STEPS + 1);
    cr_assert_eq(test_json_integer(end, "bytes"), LEAKED_BYTES + WEIGHT_BYTES);
    cr_assert_eq(test_json_integer(gpu_of(timeline), "capacity_bytes"), 64 << 20);
    cr_assert_eq(most(gpu_of(timeline), "peak_bytes"), LEAKED_BYTES + WEIGHT_BYTES + SCRATCH_BYTES);
    cr_assert_str_eq(test_json_text(timeline, "sites.0.blame.function"), "decode");
    cr_assert_eq(most(test_json_at(timeline, "sites.0"), "bytes"), LEAKED_BYTES);
    cr_assert_str_eq(test_json_text(timeline, "markers.0.kind"), "leak");
    cr_assert_eq(test_json_integer(timeline, "markers.0.sites.0"),
                 test_json_integer(timeline, "sites.0.id"));
    cr_assert_lt(test_json_integer(timeline, "markers.0.step"), STEPS / 2);
}

Test(timeline, of_a_clean_run_ends_empty_and_has_no_markers)
{
    json_t *timeline = timeline_of(record_subject("clean"));
    cr_assert_eq(test_json_integer(views_last(timeline, "samples"), "bytes"), 0);
    cr_assert_str_eq(test_json_dump(test_json_at(timeline, "markers")), "[]");
    cr_assert(json_is_true(test_json_at(timeline, "complete")));
}

Test(timeline, keeps_a_peak_through_thinning)
{
    json_t *timeline = timeline_of(record_subject("spike"));
    cr_assert_leq(json_array_size(test_json_at(timeline, "samples")), 128);
    cr_assert_lt(most(timeline, "bytes"), 32 << 20, "the spike's own sample was not thinned away");
    cr_assert_eq(most(timeline, "peak_bytes"), 32 << 20);
    cr_assert_eq(most(gpu_of(timeline), "peak_bytes"), 32 << 20);
    cr_assert_eq(most(test_json_at(timeline, "sites.0"), "peak_bytes"), 32 << 20);
}

Test(timeline, from_the_c_call_equals_that_of_the_recording)
{
    const char *path = test_path("timeline.json");
    json_t *recorded = timeline_of(record_subject("leak", test_format("timeline=%s", path)));
    json_t *written = test_parse_json(test_read_file(path));
    for (const char *const *key = WORDS("samples", "devices", "sites", "markers", "complete"); *key;
         key++)
        cr_assert_str_eq(test_json_dump(test_json_at(written, *key)),
                         test_json_dump(test_json_at(recorded, *key)));
}

Test(timeline, c_call_names_a_path_that_it_cannot_write)
{
    test_result result = run_linked("", "clean", "timeline=/no/such/folder/timeline.json");
    assert_status(result, 7);
    assert_contains(result.err, "tidy_timeline_write: cannot write /no/such/folder/timeline.json");
}

Test(timeline, puts_the_leaking_process_first)
{
    json_t *timeline = timeline_of(record_subject("spike", "fork"));
    cr_assert(json_is_true(test_json_at(timeline, "process.forked")));
    cr_assert_eq(json_array_size(test_json_at(timeline, "others")), 1);
    cr_assert_str_eq(test_json_dump(test_json_at(timeline, "others.0.markers")), "[]");
}

Test(timeline, of_nothing_is_not_complete)
{
    json_t *timeline = timeline_of(test_folder());
    cr_assert(json_is_false(test_json_at(timeline, "complete")));
    cr_assert_str_eq(test_json_dump(test_json_at(timeline, "samples")), "[]");
}
