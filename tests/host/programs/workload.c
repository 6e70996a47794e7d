#include "workload.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool leaks;

/* glibc gives constructors the program's arguments. */
__attribute__((constructor(200))) static void read_arguments(int argc, char **argv)
{
    leaks = strcmp(argv[argc - 1], "leak") == 0;
}

bool workload_leaks(void)
{
    return leaks;
}

void workload_fail(const char *what, int line)
{
    dprintf(STDOUT_FILENO, "line %d: %s does not hold\n", line, what);
    _exit(99);
}

tidy_tensor workload_tensor(void)
{
    return tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, (int64_t[]){256});
}

void workload_run(int steps)
{
    for (int i = 0; i < steps; i++) {
        tidy_tensor output = tidy_tensor_new(tidy_device_host(), TIDY_U8, 0, NULL); /* LEAK */
        tidy_scope request = tidy_scope_begin("request");
        REQUIRE(workload_tensor().id != 0);
        REQUIRE(tidy_scope_end(request, NULL, 0) == TIDY_OK);
        if (!leaks) REQUIRE(tidy_dispose(output) == TIDY_OK);
        tidy_step();
    }
}

void workload_take_slow_paths(void)
{
    tidy_checkpoint before = tidy_checkpoint_take();
    tidy_tensor held = workload_tensor();
    REQUIRE(tidy_check_leaks(before) == TIDY_ERROR_LEAK);
    REQUIRE(tidy_snapshot_write("/dev/null") == TIDY_OK);
    REQUIRE(tidy_snapshot_write("/dev/null/snapshot.json") == TIDY_ERROR_IO);
    REQUIRE(tidy_timeline_write("/dev/null") == TIDY_OK);
    REQUIRE(tidy_dispose(held) == TIDY_OK);
}

void workload_in_thread(void *(*body)(void *unused), size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    if (stack_bytes) REQUIRE(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    REQUIRE(pthread_create(&thread, &attributes, body, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

void workload_await(int child)
{
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(status == 0);
}

int workload_main(int argc, char **argv, const workload_case *cases)
{
    for (; argc > 1 && cases->name; cases++) {
        if (strcmp(argv[1], cases->name) != 0) continue;
        cases->run();
        puts("unharmed");
        return 0;
    }
    return 2;
}
