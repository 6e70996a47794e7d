#include "base/os.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "support/support.h"

static void put_limit(const char *group, const char *file, const char *value)
{
    assert_status(test_run("mkdir", "-p", test_path(group)), 0);
    test_write_file(test_path(test_format("%s/%s", group, file)), value);
}

static uint64_t limit_for(const char *membership)
{
    test_write_file(test_path("membership"), membership);
    return os_cgroup_limit_bytes(test_path("membership"), test_folder());
}

Test(cgroup, takes_the_least_limit_of_all_ancestors)
{
    put_limit("a", "memory.max", "4096\n");
    put_limit("a/b", "memory.max", "max\n");
    put_limit("a/b/c", "memory.max", "8192\n");
    put_limit("a/b/d", "memory.max", "1024\n");
    cr_assert_eq(limit_for("0::/a/b/c\n"), 4096);
    cr_assert_eq(limit_for("0::/a/b/d\n"), 1024);
    cr_assert_eq(limit_for("0::/other\n"), 0);
}

Test(cgroup, reads_a_containers_root)
{
    put_limit(".", "memory.max", "2048\n");
    cr_assert_eq(limit_for("0::/\n"), 2048);
}

Test(cgroup, reads_version_1)
{
    put_limit("memory/job", "memory.limit_in_bytes", "5368709120\n");
    cr_assert_eq(limit_for("5:cpu,cpuacct:/job\n4:memory:/job\n0::/job\n"), 5368709120);
    cr_assert_eq(limit_for("5:cpu,cpuacct:/job\n"), 0);
}

Test(cgroup, is_unlimited_when_nothing_can_be_read)
{
    cr_assert_eq(limit_for("nonsense"), 0);
    cr_assert_eq(os_cgroup_limit_bytes(test_path("absent"), test_folder()), 0);
}

Test(os, counts_touched_pages_as_resident)
{
    enum { BYTES = 32 << 20 };
    uint64_t before = os_resident_bytes();
    char *pages = os_map(BYTES);
    cr_assert_lt(os_resident_bytes(), before + BYTES / 2);
    memset(pages, 1, BYTES);
    cr_assert_gt(os_resident_bytes(), before + BYTES / 2);
    os_unmap(pages, BYTES);
}

Test(os, survives_a_broken_stderr)
{
    int ends[2];
    int saved = dup(STDERR_FILENO);
    cr_assert_eq(pipe(ends), 0);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    signal(SIGPIPE, SIG_DFL);
    errno = EDOM;
    os_write_stderr("lost");
    int after = errno;
    dup2(saved, STDERR_FILENO);
    cr_assert_eq(after, EDOM);
}

static void use_much_stack(void *calls)
{
    volatile char block[512 << 10];
    for (size_t at = sizeof block; at > 0; at -= 1024) block[at - 1] = 1;
    errno = ENOENT;
    pthread_testcancel();
    if (++*(int *)calls == 1) os_call_sheltered(use_much_stack, calls);
}

static void *shelter_while_cancelled(void *calls)
{
    pthread_cancel(pthread_self());
    errno = EDOM;
    os_call_sheltered(use_much_stack, calls);
    if (errno == EDOM) pthread_testcancel();
    return NULL;
}

Test(shelter, gives_a_small_thread_room_and_delays_its_cancellation)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = NULL;
    int calls = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    cr_assert_eq(pthread_create(&thread, &attributes, shelter_while_cancelled, &calls), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    cr_assert_eq(calls, 2);
    cr_assert_eq(result, PTHREAD_CANCELED);
}
