/* Each case runs four times: leaking and clean, linked on its own and under `tidyscope run`. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/support.h"

#define HOST TEST_PROGRAMS "/host_program"
#define OBJECTS TEST_PROGRAMS "/host_objects"
#define WORKLOAD TEST_SOURCE_ROOT "/tests/host/programs/workload.c"

typedef struct trial {
    const char *program;
    const char *name;
    const char *leaking_source; /* NULL for the workload */
    size_t misuses;
    const char *tool; /* that the program runs under */
} trial;

static test_command command_of(trial test, const char *mode)
{
    const char **words = test_hold(calloc(8, sizeof *words));
    const char **next = words;
    if (test.tool) *next++ = test.tool;
    *next++ = test.program;
    *next++ = test.name;
    *next = mode;
    return (test_command){.words = words, .directory = test_folder()};
}

static test_result run_linked(trial test, const char *mode, const char *more_options)
{
    const char *folder = test_path(mode);
    test_command command = command_of(test, mode);
    command.environment = WORDS(test_format("TIDYSCOPE_OPTIONS=output=%s:%s", folder, more_options),
                                "VALGRIND_OPTS=-q --error-exitcode=98");
    test_result result = test_execute(command);
    assert_status(result, 0);
    result.report = test_report(folder);
    return result;
}

static void check(trial test, test_result result, bool leaks)
{
    cr_assert_str_eq(result.out, "unharmed\n", "%s\n%s", result.out, result.err);
    cr_assert(json_is_true(test_json_at(result.report, "complete")), "%s",
              test_json_dump(test_json_at(result.report, "gaps")));
    cr_assert_eq(test_count_findings(result.report, "misuse"), test.misuses);
    cr_assert_eq(test_count_findings(result.report, "error"), test.misuses + leaks, "%s",
                 test_json_dump(result.report));
    if (!leaks) return;
    const json_t *leak = test_only_finding(result.report, "leak");
    assert_blames(leak, test.leaking_source ? test.leaking_source : WORKLOAD, "LEAK");
    cr_assert_eq(test_json_integer(leak, "tensors"), 200);
}

static void try_linked(trial test)
{
    check(test, run_linked(test, "leak", ""), true);
    check(test, run_linked(test, "clean", ""), false);
}

static void try_all(trial test)
{
    try_linked(test);
    for (int leaks = 0; leaks < 2; leaks++) {
        test_result result = test_record_with(NULL, command_of(test, leaks ? "leak" : "clean"));
        assert_status(result, leaks || test.misuses ? 23 : 0);
        check(test, result, leaks);
    }
}

#define TRY(path, ...) try_all((trial){.program = path, .name = __VA_ARGS__})

Test(host, may_fork_among_threads)
{
    /* A child cannot reach the memory of the threads that it lacks. */
    cr_assert_eq(setenv("LSAN_OPTIONS", "detect_leaks=0", 1), 0);
    TRY(HOST, "fork");
}

Test(host, may_exec)
{
    TRY(HOST, "exec");
}

Test(host, may_unload_an_engine)
{
    TRY(HOST, "dlclose");
}

Test(host, may_load_and_unload_the_library)
{
    TRY(TEST_PROGRAMS "/host_loader", "",
        .leaking_source = TEST_SOURCE_ROOT "/tests/host/programs/plugin.c");
}

Test(host, may_throw_and_use_the_library_outside_main)
{
    TRY(OBJECTS, "throw");
}

Test(host, may_unwind_a_cancelled_thread_through_scopes)
{
    TRY(OBJECTS, "unwind");
}

Test(host, may_exit_a_thread)
{
    TRY(HOST, "pthread_exit");
}

Test(host, is_never_cancelled_inside_the_library)
{
    TRY(HOST, "cancel");
}

Test(host, may_end_a_thread_with_a_scope_open)
{
    TRY(HOST, "open_scope", .misuses = 1);
}

Test(host, may_longjmp_out_of_a_scope)
{
    TRY(HOST, "longjmp");
}

Test(host, may_have_64_kib_stacks)
{
    TRY(HOST, "small_stacks");
}

Test(host, gets_nothing_written_into_descriptors_that_it_reused)
{
    TRY(HOST, "daemon");
    size_t count = 0;
    const char *const *files = test_glob(test_path("file-*"), &count);
    cr_assert_eq(count, 63);
    for (; *files; files++) cr_assert_str_empty(test_read_file(*files), "%s was written", *files);
}

Test(host, gets_warnings_in_a_redirected_stderr_on_request)
{
    trial test = {.program = HOST, .name = "log"};
    check(test, run_linked(test, "leak", "follow_stderr=1"), true);
    assert_contains(test_read_file(test_path("log")), "error[leak]");
}

Test(host, may_close_stderr)
{
    TRY(HOST, "closed_stderr");
}

Test(host, keeps_errno)
{
    TRY(HOST, "errno");
}

Test(host, keeps_its_signal_handlers_and_mask)
{
    TRY(HOST, "signals");
}

#ifdef TEST_HAS_TOOLS
Test(tools, address_sanitizer_finds_nothing)
{
    TRY(TEST_PROGRAMS "/host_asan", "small_stacks");
}

Test(tools, valgrind_finds_nothing)
{
    trial test = {.program = HOST, .name = "small_stacks", .tool = "valgrind"};
    check(test, run_linked(test, "leak", ""), true);
}
#endif

Test(files, are_private_whatever_the_umask)
{
    umask(0);
    run_linked((trial){.program = HOST, .name = "work"}, "clean", "");
    struct stat status;
    cr_assert(stat(test_path("clean"), &status) == 0 && (status.st_mode & 0777) == 0700);
    cr_assert_eq(stat(test_glob(test_path("clean/*"), NULL)[0], &status), 0);
    cr_assert_eq(status.st_mode & 0777, 0600);
}

Test(files, are_not_written_through_a_link)
{
    test_write_file(test_path("precious"), "kept");
    cr_assert_eq(symlink("precious", test_path("link.prom")), 0);
    trial test = {.program = HOST, .name = "work"};
    assert_contains(run_linked(test, "clean", "prometheus=link.prom").err, "cannot write");
    assert_status(test_tidyscope("report", "-o", test_path("link.prom"), test_path("clean")), 2);
    cr_assert_str_eq(test_read_file(test_path("precious")), "kept");
}

/* Only root can make a program that runs as another user, and LeakSanitizer fails in one. */
#ifndef __SANITIZE_ADDRESS__
Test(files, are_not_written_by_a_setuid_program)
{
    if (geteuid() != 0) cr_skip_test("this needs root");
    const char *copy = test_path("program");
    assert_status(test_run("cp", TEST_PROGRAMS "/host_privileged", copy), 0);
    cr_assert_eq(chmod(test_folder(), 0777), 0);
    test_command command = {.words = WORDS(copy),
                            .environment = WORDS("TIDYSCOPE_OPTIONS=output=out:exitcode=7"),
                            .directory = test_folder()};
    cr_assert(chown(copy, 65534, 65534) == 0 && chmod(copy, 04755) == 0);
    test_result result = test_execute(command);
    if (strcmp(result.out, "ordinary\n") == 0) cr_skip_test("setuid has no effect here");
    assert_status(result, 0);
    cr_assert_neq(access(test_path("out"), F_OK), 0);

    cr_assert_eq(chmod(copy, 0755), 0);
    assert_status(test_execute(command), 7);
    cr_assert_eq(access(test_path("out"), F_OK), 0);
}
#endif
