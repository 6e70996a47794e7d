/* Things that real programs do to the process around the library. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "workload.h"

enum { DESCRIPTORS = 64, SMALL_STACK_BYTES = 64 << 10, THREADS = 3, FORKS = 20 };

static atomic_bool stopping;

static void work(void)
{
    workload_run(WORKLOAD_STEPS);
    workload_take_slow_paths();
}

static void *churn(void *unused)
{
    while (!stopping) {
        TIDY_SCOPE("churn");
        REQUIRE(workload_tensor().id != 0);
        sched_yield();
    }
    return unused;
}

static void forks_among_threads(void)
{
    pthread_t threads[THREADS];
    work();
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_create(&threads[i], NULL, churn, NULL) == 0);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0) exit(i % 2 ? 0 : (int)tidy_dispose(workload_tensor()));
        workload_await(child);
    }
    stopping = true;
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static int count_inheritable_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++) count += fcntl(fd, F_GETFD) == 0;
    return count;
}

static void execs(void)
{
    int inheritable = count_inheritable_descriptors();
    REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
    workload_take_slow_paths();
    REQUIRE(count_inheritable_descriptors() == inheritable);
    execl("/proc/self/exe", "host_program", "work", workload_leaks() ? "leak" : "clean", NULL);
    REQUIRE(false);
}

static void unloads_an_engine(void)
{
    for (int i = 0; i < 3; i++) {
        void *engine = dlopen(TEST_PLUGIN, RTLD_NOW);
        void (*serve)(int steps, bool leak) = NULL;
        REQUIRE(engine != NULL);
        *(void **)&serve = dlsym(engine, "plugin_serve");
        serve(WORKLOAD_STEPS, false);
        REQUIRE(dlclose(engine) == 0 && !dlopen(TEST_PLUGIN, RTLD_NOW | RTLD_NOLOAD));
    }
    work();
}

static void *work_and_exit(void *unused)
{
    work();
    pthread_exit(unused);
}

static void exits_a_thread(void)
{
    workload_in_thread(work_and_exit, 0);
}

static void has_small_stacks(void)
{
    workload_in_thread(work_and_exit, SMALL_STACK_BYTES);
}

/* No call of ours is a cancellation point, so the request must wait for the last line. */
static void *work_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    work();
    stopping = true;
    pthread_testcancel();
    REQUIRE(false);
    return unused;
}

static void cancels_a_thread(void)
{
    workload_in_thread(work_while_cancelled, 0);
    REQUIRE(stopping);
    workload_take_slow_paths();
}

static void *leave_a_scope_open(void *unused)
{
    (void)tidy_scope_begin("abandoned");
    REQUIRE(workload_tensor().id != 0);
    pthread_exit(unused);
}

static void ends_a_thread_in_a_scope(void)
{
    workload_in_thread(leave_a_scope_open, SMALL_STACK_BYTES);
    REQUIRE(tidy_memory().tensors == 1);
    work();
}

static void jump_from_a_kernel(jmp_buf target)
{
    TIDY_SCOPE("inner");
    (void)tidy_kernel_begin("Decode");
    REQUIRE(workload_tensor().id != 0);
    longjmp(target, 1);
}

static void jumps_out_of_a_scope(void)
{
    jmp_buf target;
    tidy_scope outer = tidy_scope_begin("outer");
    if (!setjmp(target)) jump_from_a_kernel(target);
    REQUIRE(tidy_scope_unwind(outer, NULL, 0) == TIDY_OK);
    REQUIRE(tidy_memory().tensors == 0);
    work();
}

static const char *own_file(int fd)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "file-%d", fd);
    return name;
}

/* The files stay open through exit, and the test then sees that they are still empty. */
static void reuses_every_descriptor(void)
{
    REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
    workload_take_slow_paths();
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        if (fd != STDOUT_FILENO) close(fd);
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        if (fd != STDOUT_FILENO) REQUIRE(open(own_file(fd), O_RDWR | O_CREAT, 0600) == fd);
    REQUIRE(chdir("/") == 0);
    work();
    for (int fd = 0; fd < DESCRIPTORS; fd++) REQUIRE(fcntl(fd, F_GETFD) == 0);
}

static void logs_to_a_file(void)
{
    REQUIRE(freopen("log", "a", stderr) != NULL);
    work();
}

static void closes_stderr(void)
{
    close(STDERR_FILENO);
    work();
    REQUIRE(fcntl(STDERR_FILENO, F_GETFD) < 0);
}

static void keeps_errno(void)
{
    errno = EDOM;
    work();
    REQUIRE(errno == EDOM);
}

typedef struct signal_state {
    void (*handlers[NSIG])(int);
    int blocked[NSIG];
    int pending[NSIG];
} signal_state;

static signal_state signals_at_start;

static void read_signals(signal_state *out_state)
{
    sigset_t blocked;
    sigset_t pending;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0) out_state->handlers[number] = action.sa_handler;
        out_state->blocked[number] = sigismember(&blocked, number);
        out_state->pending[number] = sigismember(&pending, number);
    }
}

/* This runs before the constructor of any library. */
static void read_signals_at_start(void)
{
    read_signals(&signals_at_start);
}
__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = read_signals_at_start;

static void keeps_signals(void)
{
    static signal_state now;
    work();
    read_signals(&now);
    for (int number = 1; number < NSIG; number++) {
        REQUIRE(now.handlers[number] == signals_at_start.handlers[number]);
        REQUIRE(now.blocked[number] == signals_at_start.blocked[number]);
        REQUIRE(now.pending[number] == signals_at_start.pending[number]);
    }
}

int main(int argc, char **argv)
{
    static const workload_case cases[] = {{"work", work},
                                          {"fork", forks_among_threads},
                                          {"exec", execs},
                                          {"dlclose", unloads_an_engine},
                                          {"pthread_exit", exits_a_thread},
                                          {"small_stacks", has_small_stacks},
                                          {"cancel", cancels_a_thread},
                                          {"open_scope", ends_a_thread_in_a_scope},
                                          {"longjmp", jumps_out_of_a_scope},
                                          {"daemon", reuses_every_descriptor},
                                          {"log", logs_to_a_file},
                                          {"closed_stderr", closes_stderr},
                                          {"errno", keeps_errno},
                                          {"signals", keeps_signals},
                                          {0}};
    return workload_main(argc, argv, cases);
}
