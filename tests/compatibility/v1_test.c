/* The promise of docs/compatibility.md. Add to these tests, and change neither them nor v1/. */
#include <dlfcn.h>

#include "support/support.h"

#define V1 TEST_SOURCE_ROOT "/tests/compatibility/v1/"

static const char leaking[] = V1 "leak.jsonl";
static const char snapshot[] = V1 "snapshot.json";
static const char baseline[] = V1 "baseline.json";
static const char suppressions[] = V1 "known.supp";
static const char clean[] = V1 "clean.jsonl";

static void assert_names_the_leak(const json_t *report)
{
    cr_assert_str_eq(test_json_text(report, "format"), "tidyscope-report");
    cr_assert(json_is_true(test_json_at(report, "complete")));
    const json_t *leak = test_only_finding(report, "error");
    assert_blames(leak, V1 "program.c", "LEAK");
    const char *const *pairs = WORDS("kind", "\"leak\"", "device", "\"gpu\"", "kernel",
                                     "\"DecodeImage\"", "dtype", "\"int32\"", "shape", "[64,64,3]",
                                     "tensors", "40", "bytes", "1966080", "bytes_per_step", "49152",
                                     "blame.function", "\"serve\"", "stack.1.function", "\"main\"");
    for (; *pairs; pairs += 2)
        cr_assert_str_eq(test_json_dump(test_json_at(leak, pairs[0])), pairs[1], "%s", pairs[0]);
    cr_assert_gt(test_json_integer(leak, "steps_to_oom"), 0);
}

Test(v1, recording_and_snapshot_are_still_judged)
{
    for (const char *const *file = WORDS(leaking, snapshot); *file; file++) {
        assert_names_the_leak(test_report(*file));
        assert_status(test_tidyscope("check", *file), 23);
    }
    assert_status(test_tidyscope("check", clean), 0);
    assert_contains(test_tidyscope("diff", clean, snapshot).out, "program.c");
}

Test(v1, baseline_and_suppressions_still_excuse)
{
    assert_status(test_tidyscope("check", "--baseline", baseline, leaking), 0);
    assert_status(test_tidyscope("check", "--suppressions", suppressions, leaking), 0);
}

Test(v1, formats_are_still_there)
{
    for (const char *const *format =
             WORDS("text", "json", "html", "timeline", "junit", "sarif", "github", "baseline",
                   "perfetto", "pprof", "folded", "folded-peak", "prometheus");
         *format; format++) {
        const char *file = test_path(*format);
        assert_status(test_tidyscope("report", "--format", *format, "-o", file, leaking), 0);
        cr_assert_str_not_empty(test_read_file(file));
    }
}

Test(v1, program_still_runs)
{
    test_result result = test_record(PROGRAM, "leak");
    assert_status(result, 23);
    assert_names_the_leak(result.report);
    assert_clean(test_record(PROGRAM, "clean"));
}

static int run_leaking(const char *const *flags)
{
    return test_record_with(flags, (test_command){.words = WORDS(PROGRAM, "leak")}).status;
}

Test(v1, flags_still_work)
{
    cr_assert_eq(run_leaking(WORDS("--fail-on", "none", "--allow-empty", "--verbose")), 0);
    cr_assert_eq(run_leaking(WORDS("--fail-on", "none", "--max-peak", "1MiB")), 23);
    cr_assert_eq(run_leaking(WORDS("--max-leaked", "4MiB", "--budget", "gpu@1GiB")), 0);
    cr_assert_eq(run_leaking(WORDS("--expect", "DecodeImage@100", "--options", "depth=8")), 0);
    cr_assert_eq(run_leaking(WORDS("--strict", "--skip", "^serve$", "--warmup", "2")), 23);
    assert_status(test_tidyscope("run", "--", "true"), 3);
    assert_status(test_tidyscope("check", "--all-runs", "--root", ".", clean), 0);
    assert_status(test_tidyscope("check", "--run-id", "absent", clean), 2);
}

Test(v1, options_still_work)
{
    test_result result = test_execute((test_command){
        .words = WORDS(PROGRAM, "leak"),
        .environment = WORDS("TIDYSCOPE_OPTIONS=output=out:run_id=a:warn=0:summary=0:exitcode=7:"
                             "fail_on=leak:warmup=0:skip=wrapper:expect=cache@1MiB:budget=gpu@500:"
                             "depth=16:follow_stderr=1:process_memory=0:events=10"),
        .directory = test_folder()});
    assert_status(result, 7);
    cr_assert_str_empty(result.err, "%s", result.err);
    assert_names_the_leak(test_report(test_path("out")));
}

Test(v1, options_of_services_still_work)
{
    test_result result = test_execute((test_command){
        .words = WORDS(PROGRAM, "clean"),
        .environment =
            WORDS("TIDYSCOPE_OPTIONS=summary=off snapshot_signal=USR2 verify_stacks=yes "
                  "prometheus='a b.prom' prometheus_period=500ms warmup=manual warmup=2h"),
        .directory = test_folder()});
    assert_status(result, 0);
    cr_assert_str_empty(result.err, "%s", result.err);
    assert_contains(test_read_file(test_path("a b.prom")), "tidyscope_live_bytes");
}

static test_result compare_surface(const char *promised)
{
    static const char script[] = TEST_SOURCE_ROOT "/tests/compatibility/surface.py";
    return test_run("/usr/bin/python3", script, TEST_TIDYSCOPE, promised);
}

Test(v1, every_flag_key_and_metric_is_still_there)
{
    assert_status(compare_surface(V1 "surface.txt"), 0);

    test_write_file(test_path("more"), "flag run --gone\ndiff writes sites lost\n");
    test_result result = compare_surface(test_path("more"));
    assert_status(result, 1);
    cr_assert_str_eq(result.out,
                     "no longer true: diff writes lost\nno longer true: flag run --gone\n");
}

Test(v1, functions_are_still_exported)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    cr_assert_not_null(library);
    const char *names = test_read_file(V1 "functions.txt");
    cr_assert_str_not_empty(names);
    for (const char *end; (end = strchr(names, '\n')); names = end + 1) {
        const char *name = test_format("%.*s", (int)(end - names), names);
        cr_expect_not_null(dlvsym(library, name, "TIDYSCOPE_0"), "%s is gone", name);
    }
}
