/* Each example gets its verdict and its line, and its twin is clean. */

#include "support/support.h"

#define EXAMPLE(name) (BUILD_FOLDER "/examples/" name)
#define PANORAMAS EXAMPLE("panoramas/01.jpg"), EXAMPLE("panoramas/02.jpg")

/* The text of the line that a finding, or a related place, blames. The examples carry no markers,
 * since their lines are shown in reports. */
static const char *blamed_line(const json_t *found, const char *source)
{
    assert_contains(test_json_text(found, "blame.file"), test_format("docs/examples/%s", source));
    const char *line = test_read_file(test_format("%s/docs/examples/%s", TEST_SOURCE_ROOT, source));
    for (int64_t left = test_json_integer(found, "blame.line"); left > 1; left--)
        line += strcspn(line, "\n") + 1;
    return test_format("%.*s", (int)strcspn(line, "\n"), line);
}

static const char *before(const char *whole, const char *part)
{
    assert_contains(whole, part);
    return test_format("%.*s", (int)(strstr(whole, part) - whole), whole);
}

static void assert_spotless(test_result result)
{
    assert_clean(result);
    cr_assert_eq(test_count_findings(result.report, NULL), 0, "%s", result.err);
    assert_lacks(result.err, "warning");
}

Test(demo, shows_the_leak_and_then_the_clean_twin)
{
    test_result result =
        test_run("bash", (TEST_SOURCE_ROOT "/docs/examples/demo.sh"), BUILD_FOLDER);
    assert_status(result, 0);
    const char *first = before(result.out, "+        TIDY_SCOPE(\"photo\");");
    assert_contains(first, "error[leak]: 40 tensors, 70.3 MiB on gpu");
    assert_contains(first, "tidy_tensor photo = op_decode_jpeg(gpu, argv[i]);");
    assert_contains(first, "album/40.jpg, at 59%");
    const char *second = result.out + strlen(first);
    assert_contains(second, "album/40.jpg, at 59%");
    assert_contains(second, "no leaks");
    assert_lacks(second, "error");
}

Test(decoded_images, are_warned_of_by_the_20th_and_blamed_for_the_failure_at_the_78th)
{
    test_result result = test_record(EXAMPLE("decoded_images"), PANORAMAS);
    assert_status(result, 1);
    const char *early = before(result.err, "image 20:");
    assert_contains(early, "warning[leak]");
    assert_contains(early, "op_decode_jpeg(");
    assert_contains(result.err, "image 77:");
    assert_lacks(result.err, "image 78:");

    cr_assert_eq(test_count_findings(result.report, "error"), 2);
    const json_t *leak = test_only_finding(result.report, "leak");
    assert_contains(blamed_line(leak, "decoded_images.c"), "op_decode_jpeg(");
    cr_assert_str_eq(test_json_text(leak, "kernel"), "DecodeJpeg");
    cr_assert_eq(test_json_integer(leak, "tensors"), 78);
    cr_assert_eq(test_json_integer(leak, "bytes_per_step"), 1152 * 3688 * 3 * 4);

    const json_t *failure = test_only_finding(result.report, "out-of-memory");
    cr_assert_str_eq(test_json_text(failure, "cause"), "leak");
    assert_contains(blamed_line(failure, "decoded_images.c"), "op_decode_jpeg(");
    const char *error = result.err + strlen(before(result.err, "failed: out of memory"));
    error = before(error, "\n");
    assert_contains(error, "Concat asked gpu for 156 MiB (float32[1,3688,3688,3])");
    assert_contains(error, test_format("decoded_images.c:%d in main",
                                       (int)test_json_integer(leak, "blame.line")));
}

Test(decoded_images, all_fit_once_they_are_disposed_of)
{
    test_result result = test_record(EXAMPLE("decoded_images_fixed"), PANORAMAS);
    assert_spotless(result);
    assert_contains(result.err, "image 100: score 1.06");
}

Test(paging, is_found_while_the_counters_stay_level)
{
    test_result result = test_record(EXAMPLE("paging"));
    assert_status(result, 0);
    cr_assert_eq(test_count_findings(result.report, NULL), 1);
    const json_t *paging = test_only_finding(result.report, "paging");
    assert_contains(blamed_line(paging, "paging.c"), "activation = ");
    assert_contains(result.out, " 3 tensors, 180 moves\n");
    assert_contains(result.out, " 3 tensors, 540 moves\n");
}

Test(paging, ends_with_a_higher_threshold_and_the_result_is_the_same)
{
    test_result result = test_record(EXAMPLE("paging_fixed"));
    assert_spotless(result);
    assert_contains(result.out, "frame 60: confidence 97.4, 3 tensors, 0 moves\n");
    assert_contains(test_run(EXAMPLE("paging")).out, "frame 60: confidence 97.4,");
}

Test(knn_growth, is_a_leak_with_growth)
{
    test_result result = test_record(EXAMPLE("knn_growth"));
    assert_status(result, 23);
    cr_assert_eq(test_count_findings(result.report, NULL), 2);
    const json_t *leak = test_only_finding(result.report, "leak");
    assert_contains(blamed_line(leak, "knn_growth.c"), "op_blend(");
    cr_assert_str_eq(test_json_text(leak, "cause"), "escaped");
    cr_assert_eq(test_json_integer(leak, "tensors"), 300);
    const json_t *growth = test_only_finding(result.report, "growth");
    assert_contains(blamed_line(growth, "knn_growth.c"), "op_concat(");
    cr_assert_eq(test_json_integer(growth, "bytes_per_step"), 1000 * 4);
}

Test(knn_growth, within_its_bound_is_clean_and_classifies)
{
    test_result result = test_record(EXAMPLE("knn_growth_fixed"));
    assert_spotless(result);
    assert_contains(result.out, "30 of 30 queries");
}

static const json_t *assert_oversize(test_result result)
{
    assert_status(result, 1);
    cr_assert_eq(test_count_findings(result.report, NULL), 1);
    const json_t *found = test_only_finding(result.report, "oversize");
    cr_assert_str_eq(test_json_text(found, "kernel"), "Conv2D");
    cr_assert_str_eq(test_json_dump(test_json_at(found, "shape")), "[8689,8689]");
    cr_assert_eq(test_json_integer(found, "request.limit_value"), 8192);
    assert_contains(blamed_line(found, "oversized_workspace.c"), "op_conv2d(features, decoder)");
    return found;
}

Test(oversized_workspace, names_the_kernel)
{
    const json_t *found = assert_oversize(test_record(EXAMPLE("oversized_workspace")));
    cr_assert_not(json_is_true(test_json_at(found, "request.dry_run")));
}

Test(oversized_workspace, is_found_by_a_dry_run_that_takes_no_memory)
{
    test_result result = test_record(EXAMPLE("oversized_workspace"), "--dry-run");
    cr_assert(json_is_true(test_json_at(assert_oversize(result), "request.dry_run")));
    assert_contains(result.out, "1 oversized, 0 bytes taken");
}

Test(oversized_workspace, fits_with_a_smaller_model_as_its_dry_run_foretells)
{
    test_result plan = test_run(EXAMPLE("oversized_workspace_fixed"), "--dry-run");
    assert_status(plan, 0);
    assert_contains(plan.out, "a peak of 166 MiB, 0 oversized");
    test_result result = test_record(EXAMPLE("oversized_workspace_fixed"));
    assert_spotless(result);
    assert_contains(result.err, "peak 166 MiB");
}

Test(interleaved_warmup, is_a_misuse_when_one_task_ends_the_scope_of_the_other)
{
    test_result result = test_record(EXAMPLE("interleaved_warmup"));
    assert_status(result, 1);
    cr_assert_eq(test_count_findings(result.report, "error"), 1);
    const json_t *misuse = test_only_finding(result.report, "misuse");
    assert_contains(blamed_line(misuse, "interleaved_warmup.c"), "tidy_scope_end(");
    assert_contains(blamed_line(test_json_at(misuse, "related.0"), "interleaved_warmup.c"),
                    "tidy_scope_begin(");
    assert_contains(result.err, "belongs to task 'face', and task 'hand' tried to end it");
}

/* The two models are alike, so the real peak is one model's, and is what the dry run planned. */
Test(interleaved_warmup, keeps_the_dry_run_and_the_real_run_apart)
{
    test_result result = test_record(EXAMPLE("interleaved_warmup_fixed"));
    assert_spotless(result);
    cr_assert_str_eq(result.out, "real memory peaked at 363776 bytes\n"
                                 "face: warmed up, and will need 363776 bytes\n"
                                 "hand: score 301.1\n");
}

Test(arena_engine, forecasts_the_full_arena_and_blames_the_unreleased_reference)
{
    assert_clean(test_record(EXAMPLE("arena_engine_fixed")));
    test_result result = test_record(EXAMPLE("arena_engine"));
    assert_status(result, 23);
    assert_contains(before(result.err, "error[out-of-memory]"), "arena (256 KiB) runs out in");
    json_t *leak = test_only_finding(result.report, "leak");
    assert_contains(blamed_line(leak, "arena_engine.c"), "engine_new(\"Embed\"");
    cr_assert_str_eq(test_json_text(leak, "kernel"), "Embed");
    cr_assert_eq(test_json_integer(leak, "tensors"), 64);
    json_t *failure = test_only_finding(result.report, "out-of-memory");
    cr_assert_str_eq(test_json_text(failure, "cause"), "leak");
    cr_assert_eq(test_json_integer(failure, "request.reserved_bytes"), 64 * 4096);
}
