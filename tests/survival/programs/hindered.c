/* Cannot write all of its recording, for one reason or another. */
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static size_t free_bytes = SIZE_MAX;

/* The library's calls come here, and meet a disk with that much room. */
ssize_t write(int fd, const void *bytes, size_t size) /* NOLINT(readability-inconsistent-*) */
{
    if (fd > STDERR_FILENO) {
        if (size > free_bytes) size = free_bytes;
        free_bytes -= size;
        if (size == 0) errno = ENOSPC;
        if (size == 0) return -1;
    }
    return syscall(SYS_write, fd, bytes, size);
}

static void finds_the_disk_full(void)
{
    free_bytes = 0;
    workload_run(WORKLOAD_STEPS);
}

static void fills_the_disk(void)
{
    free_bytes = 6000;
    workload_run(WORKLOAD_STEPS);
}

/* Root may write anywhere, so it gives up its privileges, as a server's workers do. */
static void is_locked_out(void)
{
    REQUIRE(geteuid() == 0 ? setuid(65534) == 0 : chmod("out", 0500) == 0);
    workload_run(WORKLOAD_STEPS);
}

static void runs_out_of_descriptors(void)
{
    struct rlimit limit;
    REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    workload_run(WORKLOAD_STEPS);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static void forks_a_child_that_is_locked_out(void)
{
    REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
    pid_t child = fork();
    if (child == 0) {
        is_locked_out();
        exit(0);
    }
    workload_await(child);
    REQUIRE(chmod("out", 0700) == 0);
}

static void is_not_hindered(void)
{
    workload_run(WORKLOAD_STEPS);
}

int main(int argc, char **argv)
{
    static const workload_case cases[] = {{"full", finds_the_disk_full},
                                          {"filling", fills_the_disk},
                                          {"locked_out", is_locked_out},
                                          {"descriptors", runs_out_of_descriptors},
                                          {"fork", forks_a_child_that_is_locked_out},
                                          {"free", is_not_hindered},
                                          {0}};
    return workload_main(argc, argv, cases);
}
