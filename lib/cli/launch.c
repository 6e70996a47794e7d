#include "cli/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/os.h"

enum { STATUS_NOT_RUNNABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static struct sigaction inherited_pipe_action;
static struct sigaction inherited_child_action;

void launch_prepare(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &inherited_pipe_action);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
}

/* The signals of job control are left out: they stop the whole process group, us included. */
static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGABRT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT, SIGXCPU};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) sigaddset(&signals, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) sigaddset(&signals, number);
    return signals;
}

static _Noreturn void become(const char *const *words, const sigset_t *mask, pid_t launcher,
                             int error_fd)
{
    /* The only way to pass on SIGKILL. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) _exit(STATUS_SIGNALLED + SIGKILL);
    sigaction(SIGPIPE, &inherited_pipe_action, NULL);
    sigaction(SIGCHLD, &inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(words[0], (char *const *)words);
    int error = errno;
    _exit(write(error_fd, &error, sizeof error) < 0 ? STATUS_NOT_RUNNABLE : STATUS_NOT_FOUND);
}

static bool should_pass_on(const siginfo_t *info, pid_t child)
{
    if (info->si_code <= 0) return info->si_pid != child;
    /* A terminal signals its whole foreground group, but tells only the leader of a hang-up. */
    if (info->si_signo == SIGHUP) return getsid(0) == getpid();
    return info->si_signo == SIGALRM;
}

static void await_child(pid_t child, const sigset_t *signals, launch_outcome *outcome)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number > 0 && number != SIGCHLD && should_pass_on(&info, child)) kill(child, number);
    }
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->status = outcome->signal ? STATUS_SIGNALLED + outcome->signal : WEXITSTATUS(status);
}

launch_outcome launch_command(const char *const *words)
{
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0)
        return (launch_outcome){.error = errno, .status = STATUS_NOT_RUNNABLE};
    sigset_t signals = awaited_signals();
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &signals, &mask);
    launch_outcome outcome = {.start_unix_ns = os_unix_time_ns()};
    pid_t launcher = getpid();
    pid_t child = fork();
    if (child == 0) become(words, &mask, launcher, errors[1]);
    if (child < 0) outcome.error = errno;
    close(errors[1]);
    if (child > 0) {
        outcome.pid = (uint64_t)child;
        if (read(errors[0], &outcome.error, sizeof outcome.error) <= 0) outcome.error = 0;
    }
    close(errors[0]);
    if (child > 0) await_child(child, &signals, &outcome);
    if (outcome.error)
        outcome.status = outcome.error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
    /* What was meant for the command must not cost the report. A later signal does end us. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) continue;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return outcome;
}

void launch_die_of(int signal_number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    raise(signal_number);
}
