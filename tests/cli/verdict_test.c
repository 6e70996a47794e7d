#include <unistd.h>

#include "support/support.h"

Test(verdict, fails_on_a_leak_and_names_its_line)
{
    test_result result = test_record(SUBJECT, "leak");
    assert_status(result, 23);
    assert_contains(result.err, "error[leak]: 100 tensors");
    assert_contains(result.err, "return tidy_tensor_new(gpu, TIDY_I32, 3, dims);");
    json_t *leak = test_only_finding(result.report, NULL);
    assert_blames(leak, SUBJECT_SOURCE, "WRAPPER");
    cr_assert_eq(test_json_integer(leak, "bytes_per_step"), 49152);
    assert_status(test_tidyscope("check", result.recordings), 23);
    assert_status(test_tidyscope("check", "--fail-on", "misuse", result.recordings), 0);
    assert_status(test_tidyscope("report", result.recordings), 0);
}

Test(verdict, passes_a_clean_program_quietly)
{
    test_result result = test_record(SUBJECT, "weights", "clean");
    assert_clean(result);
    assert_contains(result.err, "tidyscope: no leaks");
    assert_lacks(result.err, "error");
    assert_lacks(result.err, "warning");
    assert_status(test_tidyscope("check", result.recordings), 0);
    assert_status(test_tidyscope("check", "--fail-on=unreleased", result.recordings), 23);
}

Test(verdict, takes_skips_and_bounds_on_every_verb)
{
    test_command leak = {.words = WORDS(SUBJECT, "leak")};
    test_result skipped = test_record_with(WORDS("--skip", "^make_photo$"), leak);
    assert_blames(test_only_finding(skipped.report, "leak"), SUBJECT_SOURCE, "LEAK");
    assert_clean(test_record_with(WORDS("--expect", "make_photo@100"), leak));

    const char *plain = test_record(SUBJECT, "leak").recordings;
    test_result later = test_tidyscope("report", plain, "--skip=make_photo", "--format=json");
    assert_blames(test_only_finding(test_parse_json(later.out), "leak"), SUBJECT_SOURCE, "LEAK");
    assert_status(test_tidyscope("check", "--expect", "make_photo@8MiB", plain), 0);
    assert_status(test_tidyscope("check", "--expect", "make_photo@1MiB", plain), 23);
}

Test(verdict, does_not_pass_when_nothing_was_observed)
{
    test_result result = test_record(SUBJECT);
    assert_status(result, 3);
    assert_lacks(result.err, "no leaks");
    cr_assert(json_is_false(test_json_at(result.report, "complete")));
    assert_status(test_tidyscope("check", result.recordings), 3);
    assert_status(test_tidyscope("check", "--allow-empty", result.recordings), 0);
}

Test(verdict, does_not_pass_when_a_probe_missed_tensors)
{
    test_result result = test_record(SUBJECT, "clean", "blind");
    assert_status(result, 3);
    assert_contains(result.err, "incomplete: the toy probe");
}

Test(verdict, does_not_pass_when_a_recording_is_damaged)
{
    const char *script = "\"$0\" clean; printf 'torn\\n{}\\n' >\"$1/other.jsonl\"";
    test_result result =
        test_tidyscope("run", "-o", test_folder(), "sh", "-c", script, SUBJECT, test_folder());
    assert_status(result, 3);
    assert_contains(result.err, "other.jsonl");
}

Test(verdict, passes_on_the_commands_failure_and_still_reports)
{
    test_result result = test_record(SUBJECT, "leak", "fail");
    assert_status(result, 7);
    assert_contains(result.err, "error[leak]");
}

Test(verdict, remembers_that_the_main_process_was_killed)
{
    test_result result = test_record(SUBJECT, "clean", "die");
    assert_status(result, 137);
    test_result later = test_tidyscope("check", "--allow-empty", result.recordings);
    assert_status(later, 3);
    assert_contains(later.out, "cut short by signal 9");
}

Test(verdict, remembers_that_too_of_a_script_that_made_no_tensor)
{
    test_result result = test_record("sh", "-c", "\"$0\" clean; kill -TERM $$", SUBJECT);
    assert_status(result, 143);
    assert_status(test_tidyscope("check", result.recordings), 3);
}

Test(verdict, only_notes_a_killed_child)
{
    test_result result = test_record("sh", "-c", "\"$0\" clean die; \"$0\" clean; true", SUBJECT);
    assert_clean(result);
    assert_contains(result.err, "was cut short");
    cr_assert_eq(json_array_size(test_json_at(result.report, "processes")), 2);
}

Test(verdict, needs_no_binary_afterwards)
{
    assert_status(test_run("cp", SUBJECT, test_path("app")), 0);
    const char *recordings = test_record(test_path("app"), "leak", "die").recordings;
    cr_assert_eq(unlink(test_path("app")), 0);
    assert_blames(test_only_finding(test_report(recordings), "leak"), SUBJECT_SOURCE, "WRAPPER");
}

Test(verdict, says_how_to_get_lines_from_a_stripped_program)
{
    assert_status(test_run("strip", "-o", test_path("app"), SUBJECT), 0);
    test_result result = test_record(test_path("app"), "leak");
    assert_status(result, 23);
    assert_contains(result.err, "--> app+0x");
    assert_contains(result.err, "build it with -g");
}

Test(verdict, writes_a_file_but_never_over_its_input)
{
    const char *recordings = test_record(SUBJECT, "leak").recordings;
    const char *file = test_glob(test_format("%s/*.jsonl", recordings), NULL)[0];
    assert_status(test_tidyscope("report", "-o", file, recordings), 2);
    test_result result = test_tidyscope("report", "-o", test_path("out.txt"), file);
    cr_assert_str_empty(result.out);
    assert_contains(test_read_file(test_path("out.txt")), "error[leak]");
}

Test(runs, judges_a_folder_on_its_latest)
{
    const char *folder = test_path("odd name:1");
    assert_status(test_tidyscope("run", "-o", folder, SUBJECT, "leak"), 23);
    json_t *first = test_json_at(test_report(folder), "processes.0");
    assert_status(test_tidyscope("run", "-o", folder, SUBJECT, "clean"), 0);

    test_result latest = test_tidyscope("check", folder);
    assert_status(latest, 0);
    assert_contains(latest.out, test_format("left out 1 earlier run (%s with errors)",
                                            test_json_text(first, "run")));
    assert_status(test_tidyscope("check", "--all-runs", folder), 23);
    assert_status(test_tidyscope("check", "--run-id", test_json_text(first, "run"), folder), 23);
    assert_status(test_tidyscope("check", "--run-id", "other", folder), 2);
    assert_status(test_run("sh", "-c", "\"$0\" check \"$1\"/*.jsonl", TEST_TIDYSCOPE, folder), 23);

    assert_status(test_tidyscope("run", "-o", folder, "true"), 3);
    assert_status(test_tidyscope("check", folder), 3);
}

Test(runs, judges_each_folder_by_itself)
{
    const char *older = test_record(SUBJECT, "leak").recordings;
    assert_status(test_tidyscope("check", older, test_record(SUBJECT, "clean").recordings), 23);
}
