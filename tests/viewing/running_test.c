/* The subject's shell= runs a command while the subject is alive, so no test has to wait. */
#include <signal.h>

#include "viewing/views.h"

static const char *const send_signal = "shell=kill -USR2 $PPID";

static const char *const *snapshots_in(const char *folder, size_t wanted)
{
    size_t count = 0;
    const char *const *paths = test_glob(test_format("%s/tidyscope-snapshot-*", folder), &count);
    cr_assert_eq(count, wanted);
    return paths;
}

static test_result while_leaking(const char *command)
{
    return run_linked(
        test_format("output=%s:warn=0:summary=0", test_path("live")), "leak",
        test_format("shell=cd '%s' && '%s' %s", test_folder(), TEST_TIDYSCOPE, command));
}

Test(running, every_format_reads_its_recording)
{
    for (const char *const *format = WORDS("text", "json", "timeline", "html", "perfetto", "folded",
                                           "folded-peak", "prometheus");
         *format; format++) {
        test_result result = while_leaking(test_format("report --format %s live", *format));
        assert_status(result, 0);
        assert_contains(result.out, "decode");
    }
    assert_status(while_leaking("report --format pprof -o heap.pb.gz live"), 0);
}

Test(running, check_and_diff_read_its_recording)
{
    test_result result = while_leaking("check live; echo status $?");
    assert_contains(result.out, "or is still running");
    assert_contains(result.out, "status 23");
    result = while_leaking(test_format("diff '%s' live", record_subject("clean")));
    assert_status(result, 0);
    assert_contains(result.out, "in decode (Decode) on gpu");
}

Test(running, a_signal_gives_one_snapshot_at_the_next_call)
{
    const char *folder =
        record_subject_with("snapshot_signal=USR2", "leak", send_signal, "weights", "clean");
    json_t *snapshot = test_parse_json(test_read_file(snapshots_in(folder, 1)[0]));
    cr_assert_eq(test_json_integer(snapshot, "memory.tensors"), STEPS + 1);
    cr_assert(json_is_true(test_json_at(test_report(folder), "complete")));
}

Test(running, the_signal_is_left_alone_unless_it_is_asked_for)
{
    assert_status(run_linked("", "clean", send_signal), 128 + SIGUSR2);
    assert_status(run_linked("snapshot_signal=USR2", "options=snapshot_signal=0", send_signal),
                  128 + SIGUSR2);
    test_result result = run_linked("snapshot_signal=11", "clean");
    assert_contains(result.err, "snapshot_signal needs USR1, USR2 or");
}

Test(running, the_hosts_own_handler_still_runs)
{
    test_result result = run_linked(test_format("output=%s", test_folder()), "handler",
                                    "options=snapshot_signal=usr2", "clean", send_signal);
    assert_status(result, 0);
    cr_assert_str_eq(result.out, "handled\n");
    assert_contains(result.err, snapshots_in(test_folder(), 1)[0]);
}

Test(running, a_clean_run_keeps_its_temporary_folder_for_a_snapshot)
{
    test_result result = test_execute(
        (test_command){.words = WORDS(TEST_TIDYSCOPE, "run", "--options", "snapshot_signal=USR2",
                                      "--", SUBJECT, send_signal, "clean"),
                       .environment = WORDS(test_format("TMPDIR=%s", test_folder()))});
    assert_status(result, 0);
    snapshots_in(test_path("*"), 1);
}

Test(running, metrics_are_current_between_intervals_and_go_at_exit)
{
    const char *folder = test_path("metrics");
    const char *show = test_format("shell=cat %s/*.prom; stat -c mode=%%a %s/*", folder, folder);
    test_result result = run_linked(test_format("prometheus=%s:prometheus_period=0s", folder),
                                    "spike", "leak", show);
    assert_status(result, 0);
    assert_contains(result.out, test_format("device=\"gpu\"} %d\n", LEAKED_BYTES));
    assert_contains(result.out, "mode=644");
    size_t count = 0;
    test_glob(test_format("%s/*", folder), &count);
    cr_assert_eq(count, 0);
}

Test(running, a_named_file_of_metrics_stays_with_the_final_verdict)
{
    const char *path = test_path("app.prom");
    run_linked(test_format("prometheus=%s", path), "leak");
    assert_contains(test_read_file(path), "kind=\"leak\",severity=\"error\",device=\"gpu\"");
    assert_contains(test_read_file(path), "\"} 0\n# HELP tidyscope_evidence_complete");
    run_linked(test_format("prometheus=%s", path), "clean", "fork");
    assert_lacks(test_read_file(path), "kind=\"leak\"");
}

Test(running, metrics_close_no_interval)
{
    const char *options = test_format("prometheus=%s:prometheus_period=0s", test_folder());
    json_t *plain = test_parse_json(views_render("timeline", record_subject("spike", "leak")));
    json_t *watched =
        test_parse_json(views_render("timeline", record_subject_with(options, "spike", "leak")));
    size_t count = json_array_size(test_json_at(plain, "samples"));
    cr_assert_eq(json_array_size(test_json_at(watched, "samples")), count);
    for (size_t i = 0; i < count; i++) {
        const char *key = test_format("samples.%zu.allocations", i);
        cr_assert_eq(test_json_integer(watched, key), test_json_integer(plain, key));
    }
}

Test(running, metrics_that_cannot_be_written_are_said_once)
{
    test_result result = run_linked("prometheus=/no/such/app.prom:prometheus_period=0s", "clean");
    assert_status(result, 0);
    const char *said = strstr(result.err, "cannot write the metrics to /no/such/app.prom");
    cr_assert(said && !strstr(said + 1, "cannot write the metrics"), "%s", result.err);
}
