#include "viewing/views.h"

/* Starts one rank by itself, as a launcher on another host would. */
static void start_rank(const char *const *variables, const char *action)
{
    const char *options = test_format("TIDYSCOPE_OPTIONS=output=%s", test_folder());
    test_result result = test_execute(
        (test_command){.words = WORDS("env", options, SUBJECT, action), .environment = variables});
    assert_status(result, 0);
}

static void start_slurm_job(const char *job, const char *const *actions)
{
    for (int rank = 0; actions[rank]; rank++)
        start_rank(WORDS(test_format("SLURM_JOB_ID=%s", job), test_format("SLURM_PROCID=%d", rank)),
                   actions[rank]);
}

static const char *leaking_ranks(const json_t *report)
{
    return test_json_dump(test_json_at(test_only_finding(report, "leak"), "ranks"));
}

static size_t count_processes(const json_t *report)
{
    return json_array_size(test_json_at(report, "processes"));
}

Test(jobs, equal_findings_are_one_that_names_its_ranks)
{
    start_slurm_job("7", WORDS("leak", "leak", "leak", "clean", "leak"));
    json_t *report = test_report(test_folder());
    cr_assert_str_eq(leaking_ranks(report), "[0,1,2,4]");
    cr_assert_eq(json_array_size(test_json_at(report, "findings.0.affected")), 4);
    cr_assert_eq(test_json_integer(report, "findings.0.affected.3.bytes"), LEAKED_BYTES);
    assert_contains(views_render("text", test_folder()), "  in ranks 0-2, 4; the figures are");
}

Test(jobs, a_limit_on_leaks_counts_every_rank)
{
    start_slurm_job("7", WORDS("leak", "leak"));
    assert_status(test_tidyscope("check", "--max-leaked", "10MiB", test_folder()), 23);
    assert_status(test_tidyscope("check", "--max-leaked", "13MiB", test_folder()), 0);
}

Test(jobs, different_findings_stay_apart)
{
    start_slurm_job("7", WORDS("leak", "named=Resize"));
    cr_assert_eq(test_count_findings(test_report(test_folder()), "leak"), 2);
}

Test(jobs, a_fork_and_a_child_each_have_a_recording)
{
    const char *folder = record_subject("clean", "fork", test_format("shell=%s leak", SUBJECT));
    json_t *report = test_report(folder);
    cr_assert_eq(count_processes(report), 3);
    cr_assert_eq(json_array_size(test_json_at(test_only_finding(report, "leak"), "affected")), 2);
    assert_contains(views_render("text", folder), "  in 2 processes;");
}

Test(jobs, torchruns_rank_wins_over_the_task_that_started_it)
{
    start_rank(WORDS("TORCHELASTIC_RUN_ID=none", "RANK=11", "PMI_RANK=1", "SLURM_PROCID=1"),
               "leak");
    cr_assert_str_eq(leaking_ranks(test_report(test_folder())), "[11]");
}

Test(jobs, a_rank_with_no_recording_is_named)
{
    start_slurm_job("7", WORDS("clean", "options=warn=0", "clean"));
    assert_contains(views_render("text", test_folder()), "there is no recording of rank 1\n");
}

Test(jobs, an_earlier_job_is_left_out_even_if_it_had_more_ranks_or_the_same_name)
{
    start_slurm_job("7", WORDS("clean", "clean", "leak"));
    start_slurm_job("8", WORDS("leak", "clean"));
    start_slurm_job("8", WORDS("clean", "clean"));
    test_result result = test_tidyscope("check", test_folder());
    assert_status(result, 0);
    assert_contains(result.out, "observed in 2 processes");
    assert_contains(result.out, "left out 2 earlier runs (");
    assert_contains(result.out, " with errors); choose with");
    result = test_tidyscope("report", "--format", "json", "--all-runs", test_folder());
    cr_assert_eq(count_processes(test_parse_json(result.out)), 7);
    cr_assert_str_eq(leaking_ranks(test_parse_json(result.out)), "[0,2]");
}

Test(jobs, a_linked_program_that_runs_twice_is_two_runs)
{
    start_rank(NULL, "leak");
    const char *first = test_json_text(test_report(test_folder()), "processes.0.run");
    start_rank(NULL, "clean");
    test_result result = test_tidyscope("check", test_folder());
    assert_status(result, 0);
    assert_contains(result.out, test_format("left out 1 earlier run (%s with errors)", first));
    assert_status(test_tidyscope("check", "--run-id", first, test_folder()), 23);
    assert_status(test_tidyscope("check", "--all-runs", test_folder()), 23);
}

Test(jobs, all_that_one_command_starts_is_one_run)
{
    const char *script = test_format("%s leak; %s clean; true", SUBJECT, SUBJECT);
    views_run_linked(test_format("output=%s", test_folder()), WORDS("sh", "-c", script));
    test_result result = test_tidyscope("check", test_folder());
    assert_status(result, 23);
    assert_lacks(result.out, "left out");
}

Test(jobs, runs_that_are_each_pid_1_are_neither_lost_nor_mixed)
{
    const char *options = test_format("output=%s", test_folder());
    if (test_run("unshare", "-Urpf", "true").status != 0) cr_skip_test("no PID namespaces here");
    for (const char *const *action = WORDS("leak", "clean"); *action; action++)
        views_run_linked(options, WORDS("unshare", "-Urpf", SUBJECT, *action));
    assert_status(test_tidyscope("check", test_folder()), 0);
    json_t *all =
        test_parse_json(test_tidyscope("report", "--format=json", "--all-runs", test_folder()).out);
    cr_assert_eq(test_json_integer(all, "processes.0.pid"), 1);
    cr_assert_eq(test_json_integer(all, "processes.1.pid"), 1);
    cr_assert_eq(test_count_findings(all, "leak"), 1);
}
