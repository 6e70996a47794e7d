#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/helpers.h"

EngineSuite(fork);

static void assert_child_succeeds(pid_t child)
{
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}

Test(fork, leaves_handles_and_scopes_valid_in_both_processes)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor tensor = new_bytes(8);
    *(char *)tidy_tensor_data(tensor) = 'x';
    pid_t child = fork();
    if (child == 0) {
        bool right = *(char *)tidy_tensor_data(view_bytes(tensor, 1)) == 'x' && new_bytes(2).id &&
                     tidy_memory().bytes == 10 && tidy_scope_end(scope, NULL, 0) == TIDY_OK;
        _exit(right && tidy_memory().tensors == 0 && tidy_memory().bytes == 0 ? 0 : 1);
    }
    assert_child_succeeds(child);
    assert_memory(1, 1, 8);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

static atomic_bool stopping;

/* Keys far apart fall in different stripes, and a buffer key's is locked inside a key's. */
static bool note_and_drop(uintptr_t round)
{
    TIDY_SCOPE("round");
    tidy_note note = sized_note((1 + round % 61) << 24, 8);
    note.buffer_key = KEY((1 + round % 59) << 24);
    bool made = tidy_note_add(&note).id && new_bytes(8).id;
    tidy_note_dispose(note.key);
    return made;
}

static void *work_until_stopped(void *unused)
{
    for (uintptr_t round = 0; !stopping; round++) note_and_drop(round);
    return unused;
}

Test(fork, is_safe_while_another_thread_works, .timeout = 120)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, work_until_stopped, NULL), 0);
    for (uintptr_t i = 0; i < 200; i++) {
        pid_t child = fork();
        if (child == 0) _exit(note_and_drop(i) ? 0 : 1);
        assert_child_succeeds(child);
    }
    stopping = true;
    pthread_join(thread, NULL);
    assert_memory(0, 0, 0);
}
