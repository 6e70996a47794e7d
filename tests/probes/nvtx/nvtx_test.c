/* With the real NVTX, which needs no GPU. */
#include "support/support.h"

static void assert_prints(const char *part, const char *wanted)
{
    test_result run = test_record(ANNOTATED, part);
    assert_clean(run);
    cr_assert_str_eq(run.out, wanted);
}

Test(nvtx, turns_pushed_ranges_of_every_module_into_a_path)
{
    assert_prints("pushes", "01[frame/d\u00e9code \u89e3 \U0001F600/module]1[frame]0-1[]");
}

Test(nvtx, keeps_a_stack_for_each_domain)
{
    assert_prints("domains", "[gemm/inner][]");
}

Test(nvtx, lets_a_range_end_on_another_thread)
{
    assert_prints("threads", "[request][next][]");
}

Test(nvtx, lets_a_range_end_on_another_task)
{
    assert_prints("tasks", "[next]");
}

Test(nvtx, counts_heaps_as_pools_and_regions_as_buffers)
{
    assert_prints("heaps", "[2 1124 4096]logits[2 1324 4096][2 307 4096][0 0 4096][0 0 0]");
}

Test(nvtx, names_the_line_that_leaks_regions)
{
    test_result run = test_record(ARENA);
    assert_status(run, 23);
    json_t *found = test_only_finding(run.report, NULL);
    assert_blames(found, ARENA_SOURCE, "LEAK");
    cr_assert_eq(test_json_integer(found, "bytes"), 50 * 1024);
    cr_assert_str_eq(test_json_text(found, "scope"), "serve");
    cr_assert_str_eq(test_json_text(found, "kernel"), "frame arena");
    assert_clean(test_record(ARENA, "fixed"));
}
