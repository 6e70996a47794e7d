#include "viewing/views.h"

static json_t *diff_of(const char *old, const char *new)
{
    test_result result = test_tidyscope("diff", "--format", "json", old, new);
    assert_status(result, 0);
    return test_parse_json(result.out);
}

static size_t count_sites(const json_t *diff)
{
    return json_array_size(test_json_at(diff, "sites"));
}

static const char *record_edited(const char *first, const char *second)
{
    return views_record("", WORDS(EDITED_SUBJECT, first, second));
}

Test(diff, names_what_grew_between_two_snapshots)
{
    const char *old = test_path("old.json");
    const char *new = test_path("new.json");
    run_linked("", "weights", "leak", test_format("snapshot=%s", old), "leak",
               test_format("snapshot=%s", new));
    json_t *diff = diff_of(old, new);
    cr_assert_eq(count_sites(diff), 1);
    cr_assert_str_eq(test_json_text(diff, "sites.0.blame.function"), "decode");
    cr_assert_eq(test_json_integer(diff, "sites.0.tensors"), STEPS);
    cr_assert_eq(test_json_integer(diff, "sites.0.new.bytes"), (int64_t)2 * LEAKED_BYTES);
    cr_assert_eq(test_json_integer(diff_of(new, old), "sites.0.bytes"), -LEAKED_BYTES);

    const char *page = test_tidyscope("diff", old, new).out;
    assert_contains(page, "  +6.25 MiB       +100  +6.25 MiB  ");
    assert_contains(page, "1 site changed; live 6.75 MiB -> 13 MiB, tensors 101 -> 201");
}

Test(diff, finds_no_change_across_a_rebuild_that_moved_every_line)
{
    const char *old = record_subject("weights", "leak");
    const char *new = record_edited("weights", "leak");
    cr_assert_neq(test_json_integer(test_report(old), "findings.0.blame.line"),
                  test_json_integer(test_report(new), "findings.0.blame.line"));
    cr_assert_eq(count_sites(diff_of(old, new)), 0);
}

Test(diff, pairs_a_site_that_began_to_leak_in_a_rebuild)
{
    json_t *diff = diff_of(record_subject("weights", "clean"), record_edited("weights", "leak"));
    cr_assert_eq(count_sites(diff), 1);
    cr_assert_eq(test_json_integer(diff, "sites.0.old.peak_bytes"), PHOTO_BYTES);
    cr_assert_eq(test_json_integer(diff, "sites.0.bytes"), LEAKED_BYTES);
    cr_assert_geq(test_json_integer(diff, "sites.0.blame.line"), 1000);
}

Test(diff, keeps_apart_two_callers_in_one_build)
{
    const char *page = test_tidyscope("diff", record_subject("leak"), record_subject("fork")).out;
    assert_contains(page, "(Decode) on gpu, new\n");
    assert_contains(page, "(Decode) on gpu, gone\n");
}

Test(diff, compares_two_runs_of_one_folder)
{
    const char *output = test_format("output=%s", test_folder());
    run_linked(test_format("%s:run_id=before", output), "clean");
    run_linked(output, "leak");
    test_result result = test_tidyscope("diff", "--run-id", "before", test_folder(), test_folder());
    assert_contains(result.out, "live 0 B -> 6.25 MiB");
}

Test(diff, refuses_bad_usage_and_never_calls_nothing_unchanged)
{
    const char *run = record_subject("leak");
    assert_status(test_tidyscope("diff", run), 2);
    assert_status(test_tidyscope("diff", run, run, run), 2);
    assert_status(test_tidyscope("diff", "--format", "pprof", run, run), 2);
    assert_status(test_tidyscope("diff", run, test_path("absent")), 2);
    test_result result = test_tidyscope("diff", run, test_folder());
    assert_status(result, 3);
    assert_contains(result.out, "incomplete: new: nothing was observed");
}
