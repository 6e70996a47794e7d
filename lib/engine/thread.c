#include "engine/thread.h"

#include <pthread.h>

#include "engine/error.h"
#include "engine/paging.h"
#include "engine/pool.h"
#include "engine/storage.h"
#include "engine/task.h"
#include "ledger/dtypes.h"
#include "ledger/keys.h"
#include "ledger/names.h"
#include "ledger/shard.h"

_Thread_local thread_state *thread_self;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

/* A destructor that runs after this one may attach the thread again, and is then cleaned up by the
 * next round of destructors. */
static void detach(void *state)
{
    thread_state *self = state;
    if (self->current != self->own) task_unclaim(self->current);
    self->current = self->own;
    if (self->own) task_end_with_thread(self->own);
    shard_detach();
    thread_self = NULL;
    storage_free_spares(&self->blocks);
    mem_free(self);
}

/* Innermost locks last. */
static lock *const leaf_locks[] = {&device_guard, &dtypes_guard, &names_guard, &task_guard};

static void fork_begin(void)
{
    if (engine_monitor.fork_begin) engine_monitor.fork_begin();
    lock_take(&paging_guard);
    lock_take(&pool_guard);
    keys_lock_all();
    shard_lock_all();
    for (size_t i = 0; i < COUNT_OF(leaf_locks); i++) lock_take(leaf_locks[i]);
    if (LEDGER_KEEPS_EVIDENCE) stack_fork_begin();
}

static void fork_end(bool in_child)
{
    if (LEDGER_KEEPS_EVIDENCE) stack_fork_end();
    for (size_t i = 0; i < COUNT_OF(leaf_locks); i++) lock_drop(leaf_locks[i]);
    shard_unlock_all();
    keys_unlock_all();
    lock_drop(&pool_guard);
    lock_drop(&paging_guard);
    if (engine_monitor.fork_end) engine_monitor.fork_end(in_child);
}

static void fork_end_in_parent(void)
{
    fork_end(false);
}

static void fork_end_in_child(void)
{
    fork_end(true);
}

/* In a static copy too, this comes before the program's own constructors. */
__attribute__((constructor(102))) static void start_at_load(void);

static void start(void)
{
    has_exit_key = pthread_key_create(&exit_key, detach) == 0;
    (void)pthread_atfork(fork_begin, fork_end_in_parent, fork_end_in_child);
    if (engine_monitor.start) engine_monitor.start();
}

static void start_at_load(void)
{
    pthread_once(&started, start);
}

thread_state *thread_attach(void)
{
    pthread_once(&started, start);
    thread_state *self = mem_new(1, sizeof *self);
    if (self && shard_attach()) self->own = self->current = task_new(NULL, true);
    if (!self || !self->own) {
        shard_detach();
        mem_free(self);
        error_set_without_thread();
        return NULL;
    }
    thread_self = self;
    if (has_exit_key) (void)pthread_setspecific(exit_key, self);
    return self;
}
