/* What can be told of the exports without their consumers, which consumers_test.mjs runs. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "viewing/views.h"

static int64_t sum_folded(const char *stacks)
{
    int64_t sum = 0;
    for (const char *end = strchr(stacks, '\n'); end; end = strchr(end + 1, '\n'))
        sum += strtoll(memrchr(stacks, ' ', (size_t)(end - stacks)), NULL, 10);
    return sum;
}

Test(folded, sums_to_the_end_and_to_the_peak)
{
    const char *folder = record_subject("weights", "leak");
    const char *end = views_render("folded", folder);
    assert_contains(end, test_format(";[Decode] %d\n", LEAKED_BYTES));
    cr_assert_eq(sum_folded(end), LEAKED_BYTES + WEIGHT_BYTES);
    cr_assert_eq(sum_folded(views_render("folded-peak", folder)),
                 LEAKED_BYTES + WEIGHT_BYTES + SCRATCH_BYTES);
}

Test(folded, has_a_peak_from_long_ago_and_says_when_the_end_is_empty)
{
    const char *folder = record_subject("spike");
    cr_assert_eq(sum_folded(views_render("folded-peak", folder)), 32 << 20);
    test_result result = test_tidyscope("report", "--format", "folded", folder);
    cr_assert_str_empty(result.out);
    assert_contains(result.err, "nothing is live at the end");
}

Test(folded, keeps_a_name_in_one_frame)
{
    assert_contains(views_render("folded", record_subject("named=a;b\nc")), ";[a,b\\x0ac] ");
}

static size_t count_of(const char *subject, const char *part)
{
    size_t count = 0;
    for (; (subject = strstr(subject, part)); subject++) count++;
    return count;
}

Test(ring, is_off_unless_it_is_asked_for)
{
    assert_lacks(views_render("perfetto", record_subject("leak")), "\"ph\":\"b\"");
}

Test(ring, gives_every_lifetime_while_it_has_room)
{
    const char *trace = views_render("perfetto", record_subject_with("events=1000", "leak"));
    cr_assert_eq(count_of(trace, "\"ph\":\"b\""), (size_t)2 * STEPS);
    cr_assert_eq(count_of(trace, "\"ph\":\"e\""), (size_t)2 * STEPS);
    cr_assert_eq(count_of(trace, "live at the end"), STEPS);
    cr_assert_eq(count_of(trace, "\"uint8[262144]\",\"bytes\":262144,\"scope\":\"request\""),
                 STEPS);
}

/* A step of the clean subject is two births and then two deaths. */
Test(ring, keeps_only_the_latest_events)
{
    const char *trace = views_render("perfetto", record_subject_with("events=7", "clean"));
    cr_assert_eq(count_of(trace, "\"ph\":\"b\""), 4);
    cr_assert_eq(count_of(trace, "born earlier"), 1);
}

Test(ring, is_in_a_snapshot_and_starts_anew_in_a_fork)
{
    const char *path = test_path("snapshot.json");
    const char *folder =
        record_subject_with("events=1000", "clean", test_format("snapshot=%s", path), "fork");
    cr_assert_eq(count_of(views_render("perfetto", path), "\"ph\":\"b\""), (size_t)2 * STEPS);
    cr_assert_eq(count_of(views_render("perfetto", folder), "\"ph\":\"b\""), (size_t)4 * STEPS);
}

/* The input is a pipe that is fed only once the terminal shows progress. */
Test(progress, shows_on_a_terminal_and_is_then_taken_away)
{
    const char *recording = test_glob(test_format("%s/*", record_subject("clean")), NULL)[0];
    const char *pipe_path = test_path("pipe");
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    cr_assert(terminal >= 0 && unlockpt(terminal) == 0 && mkfifo(pipe_path, 0600) == 0);
    int stream = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    pid_t child = fork();
    if (child == 0) {
        dup2(stream, STDERR_FILENO);
        setenv("TERM", "xterm", 1);
        _exit(execl(TEST_TIDYSCOPE, "tidyscope", "report", "-o", "/dev/null", pipe_path, NULL));
    }
    close(stream);
    char shown[1 << 16] = "";
    size_t length = 0;
    bool fed = false;
    for (ssize_t size = 0;
         (size = read(terminal, shown + length, sizeof shown - 1 - length)) > 0;) {
        length += (size_t)size;
        if (fed || !strstr(shown, "tidyscope: reading")) continue;
        test_write_file(pipe_path, test_read_file(recording));
        fed = true;
    }
    int status = 1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0 && fed, "%s", shown);
    cr_assert_str_eq(shown + length - 4, "\r\033[K");
}

Test(progress, never_shows_elsewhere)
{
    const char *script = test_format("(sleep 0.8; cat '%s'/*) | '%s' report /dev/stdin",
                                     record_subject("clean"), TEST_TIDYSCOPE);
    test_result result = test_run("sh", "-c", script);
    assert_contains(result.out, "no leaks");
    cr_assert_str_empty(result.err);
}
