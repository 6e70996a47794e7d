#include "support/support.h"

#define SOURCE TEST_SOURCE_ROOT "/tests/libraries/subject.c"

static test_result record_with_probe(const char *program, const char *mode)
{
    return test_record("env", test_format("LD_PRELOAD=%s", NOTING_PROBE), program, mode);
}

Test(libraries, count_alike)
{
    for (const char *const *program = WORDS(FULL, RELEASE, STATIC); *program; program++) {
        cr_assert_str_eq(test_run(*program).out, "101 tensors\n");
        cr_assert_str_eq(test_run(*program, "fixed").out, "1 tensors\n");
    }
}

Test(libraries, have_versioned_sonames)
{
    assert_contains(test_run("objdump", "-p", FULL).out, " libtidyscope.so.0\n");
    assert_contains(test_run("objdump", "-p", RELEASE).out, " libtidyscope-release.so.0\n");
    assert_lacks(test_run("objdump", "-p", STATIC).out, "libtidyscope");
}

Test(static_library, judges_a_program_on_its_own)
{
    const char *const *environment = WORDS("TIDYSCOPE_OPTIONS=exitcode=9:fail_on=note");
    test_result leaky =
        test_execute((test_command){.words = WORDS(STATIC), .environment = environment});
    assert_status(leaky, 9);
    assert_contains(leaky.err,
                    test_format("subject.c:%d in main", test_marker_line(SOURCE, "LEAK")));
    /* The verdict waits for the program's destructors. */
    test_result fixed =
        test_execute((test_command){.words = WORDS(STATIC, "fixed"), .environment = environment});
    assert_status(fixed, 0);
    assert_contains(fixed.err, "no leaks (201 tensors observed");
}

Test(static_library, shares_the_ledger_of_a_loaded_library)
{
    test_result leaky = record_with_probe(STATIC, "leaky");
    assert_status(leaky, 23);
    cr_assert_str_eq(leaky.out, "102 tensors\n");
    cr_assert_eq(json_array_size(test_json_at(leaky.report, "processes")), 1);
    const json_t *leak = test_only_finding(leaky.report, NULL);
    assert_blames(leak, SOURCE, "LEAK");
    cr_assert_str_eq(test_json_text(leak, "stack.0.function"), "main");
    assert_clean(record_with_probe(STATIC, "fixed"));
}

Test(static_library, outlasts_the_plugin_that_holds_it)
{
    test_result result = test_run(LOADER, PLUGIN);
    assert_status(result, 0);
    assert_contains(result.err, "no leaks (1 tensor observed");
}

Test(release_library, is_not_observed)
{
    test_result result = test_record(RELEASE);
    assert_status(result, 3);
    assert_contains(result.err, "nothing was observed");
    assert_contains(result.err, "release");
}

Test(release_library, leaves_the_probes_to_the_full_one_and_the_evidence_incomplete)
{
    test_result result = record_with_probe(RELEASE, "leaky");
    assert_status(result, 3);
    cr_assert_str_eq(result.out, "101 tensors\n");
    cr_assert_eq(test_json_integer(result.report, "totals.created_tensors"), 1);
    assert_contains(test_json_text(result.report, "gaps.0"), "libtidyscope-release");
}
