/* Leaks until it is killed. KILL_AT=STEP,NS has the kernel send it SIGKILL so many nanoseconds
 * after that step, or after the first compaction from then on begins. The file "progress" counts
 * its steps meanwhile. */
#undef _FORTIFY_SOURCE /* which defines open */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

enum { BUSY_SITES = 48 };

static bool awaits_compaction;
static long delay_ns;

static void arm(void)
{
    timer_t timer = {0};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value.tv_nsec = 1 + delay_ns};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &when, NULL) == 0);
}

/* The library's calls come here. */
int open(const char *path, int flags, ...) /* NOLINT(readability-inconsistent-declaration-*) */
{
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    if (awaits_compaction && strstr(path, "/.tidyscope-")) arm();
    return fd;
}

/* Many sites that change make the file grow, so that it is soon compacted. */
static void keep_sites_busy(void)
{
    for (int i = 0; i < BUSY_SITES; i++) {
        tidy_kernel kernel = tidy_kernel_begin((char[]){'K', (char)('0' + i), '\0'});
        REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
        REQUIRE(tidy_kernel_end(kernel, NULL, 0) == TIDY_OK);
    }
}

/* One loop, so that the leak has one stack. */
static void run_until_killed(void (*prepare_the_kill)(void))
{
    int fd = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    REQUIRE(ftruncate(fd, sizeof(uint64_t)) == 0);
    volatile uint64_t *steps = mmap(NULL, sizeof *steps, PROT_WRITE, MAP_SHARED, fd, 0);
    char *rest = getenv("KILL_AT");
    REQUIRE(steps != MAP_FAILED && rest != NULL);
    uint64_t fatal_step = strtoull(rest, &rest, 10);
    delay_ns = strtol(rest + 1, NULL, 10);
    for (;; ++*steps) {
        if (*steps == fatal_step) prepare_the_kill();
        keep_sites_busy();
        workload_run(1);
    }
}

static void await_compaction(void)
{
    awaits_compaction = true;
}

static void dies_at_any_time(void)
{
    run_until_killed(arm);
}

static void dies_in_compaction(void)
{
    run_until_killed(await_compaction);
}

static void crashes(void)
{
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    workload_run(WORKLOAD_STEPS);
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *forbidden = 1;
}

/* Goes through 1 GiB, a MiB at a time, and touches all of it. */
static void fills_memory(void)
{
    for (int i = 0; i < 1024; i++) {
        tidy_tensor image =
            tidy_tensor_new(tidy_device_host(), TIDY_U8, 1, (int64_t[]){1 << 20}); /* HOARD */
        memset(tidy_tensor_data(image), 1, 1 << 20);
        if (!workload_leaks()) REQUIRE(tidy_dispose(image) == TIDY_OK);
        tidy_step();
    }
}

int main(int argc, char **argv)
{
    static const workload_case cases[] = {{"any_time", dies_at_any_time},
                                          {"compaction", dies_in_compaction},
                                          {"crash", crashes},
                                          {"hoard", fills_memory},
                                          {0}};
    return workload_main(argc, argv, cases);
}
