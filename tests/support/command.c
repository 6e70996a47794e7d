#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "support/support.h"

typedef ARRAY(const char *) word_list;

static const char *fresh_path(const char *stem)
{
    static int made;
    return test_format("%s/.%s-%d", test_folder(), stem, ++made);
}

static bool redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0600);
    return opened == fd || (opened >= 0 && dup2(opened, fd) == fd && close(opened) == 0);
}

/* A sanitizer's runtime must stay the first library. */
static const char *behind_the_sanitizer(const char *setting)
{
    static const char start[] = "LD_PRELOAD=";
    const char *runtime = TEST_SANITIZED ? getenv("LD_PRELOAD") : NULL;
    if (!runtime || strncmp(setting, start, strlen(start)) != 0) return setting;
    return test_format("%s%s:%s", start, runtime, setting + strlen(start));
}

static void become(test_command command, const char *in, const char *out, const char *err)
{
    /* A test that times out must not leave its program running. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)signal(SIGPIPE, SIG_DFL);
    unsetenv("TIDYSCOPE_OPTIONS");
    /* Criterion's mark on its workers would confuse a test program that is run from one. */
    unsetenv("BXFI_MAP");
    for (const char *const *entry = command.environment; entry && *entry; entry++) {
        if (strchr(*entry, '=')) putenv((char *)behind_the_sanitizer(*entry));
        else unsetenv(*entry);
    }
    if (redirect(STDIN_FILENO, in, O_RDONLY) && redirect(STDOUT_FILENO, out, O_WRONLY | O_CREAT) &&
        redirect(STDERR_FILENO, err, O_WRONLY | O_CREAT) &&
        (!command.directory || chdir(command.directory) == 0))
        execvp(command.words[0], (char *const *)command.words);
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", command.words[0], strerror(errno));
    _exit(127);
}

test_result test_execute(test_command command)
{
    const char *in = command.input ? fresh_path("stdin") : "/dev/null";
    const char *out = fresh_path("stdout");
    const char *err = fresh_path("stderr");
    if (command.input) test_write_file(in, command.input);
    pid_t child = fork();
    cr_assert_geq(child, 0, "fork: %s", strerror(errno));
    if (child == 0) become(command, in, out, err);
    int status = 0;
    while (waitpid(child, &status, 0) < 0) cr_assert_eq(errno, EINTR);
    return (test_result){
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .out = test_read_file(out),
        .err = test_read_file(err),
    };
}

static void add_words(word_list *list, const char *const *words)
{
    for (; words && *words; words++) cr_assert(array_push(list, *words));
}

test_result test_record_with(const char *const *flags, test_command command)
{
    const char *recordings = fresh_path("recordings");
    word_list words = {0};
    add_words(&words, WORDS(TEST_TIDYSCOPE, "run", "-o", recordings));
    add_words(&words, flags);
    add_words(&words, WORDS("--"));
    add_words(&words, command.words);
    cr_assert(array_push(&words, NULL));
    command.words = test_hold((void *)words.items);
    test_result result = test_execute(command);
    cr_assert_eq(access(recordings, F_OK), 0, "nothing was run:\n%s", result.err);
    result.recordings = recordings;
    result.report = test_report(recordings);
    return result;
}

void test_check_status(test_result result, int wanted, const char *file, int line)
{
    cr_assert_eq(result.status, wanted,
                 "%s:%d: expected status %d, got %d\nstdout:\n%s\nstderr:\n%s", file, line, wanted,
                 result.status, result.out, result.err);
}
