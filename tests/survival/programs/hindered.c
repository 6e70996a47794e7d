/* Cannot write all of its recording, for one reason or another. */
#include <errno.h>
#include <fcntl.h>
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

static void has_no_descriptors(void)
{
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    workload_run(WORKLOAD_STEPS);
}

/* SIGXFSZ keeps its default, which would kill the program. Its own output is less than this. */
static void meets_a_limit_on_files(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){6000, 6000}) == 0);
    workload_run(WORKLOAD_STEPS);
}

/* It may map ROOM_KIB more, so its own tensors may fail. */
static void runs_out_of_address_space(void)
{
    char size[32] = "";
    const char *room_kib = getenv("ROOM_KIB");
    int fd = open("/proc/self/statm", O_RDONLY);
    REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
    tidy_step();
    REQUIRE(room_kib && read(fd, size, sizeof size - 1) > 0);
    rlim_t limit =
        strtoul(size, NULL, 10) * (rlim_t)getpagesize() + strtoul(room_kib, NULL, 10) * 1024;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    for (int i = 0; i < WORKLOAD_STEPS; i++) {
        tidy_tensor made = tidy_tensor_new(tidy_device_host(), TIDY_U8, 0, NULL); /* CRAMPED */
        if (made.id && !workload_leaks()) REQUIRE(tidy_dispose(made) == TIDY_OK);
        tidy_step();
    }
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
                                          {"no_descriptors", has_no_descriptors},
                                          {"file_limit", meets_a_limit_on_files},
                                          {"cramped", runs_out_of_address_space},
                                          {"free", is_not_hindered},
                                          {0}};
    return workload_main(argc, argv, cases);
}
