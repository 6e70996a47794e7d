#include "tensorflow/async.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/table.h"
#include "tensorflow/status.h"

/* The promises that one thread has made through one executor, oldest first. Never empty. */
typedef struct queue {
    struct queue *next;
    TFE_Context *context;
    uint64_t lane;
    bool
        retired; /* the thread has moved to another executor, so the context waits no more for it */
    promise *first;
    promise *last;
} queue;

struct promise {
    probe_entry by_handle;
    TFE_TensorHandle *reference;
    uint64_t number;
    queue *home;
    promise *previous;
    promise *next;
};

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static probe_table promises;
static queue *_Atomic queues; /* read without the lock, so that a sync program never takes it */
static _Atomic uint64_t last_number;

/* An executor has no identity in the C API, so a thread takes a new lane whenever it sets one. */
static _Thread_local struct {
    uint64_t lane;
    TFE_Context *context;
    TFE_Executor *executor;
} this_thread;

/* The executors' threads are gone, so no promise will be kept. */
static void start_afresh(void)
{
    pthread_mutex_init(&guard, NULL);
    promises = (probe_table){0};
    queues = NULL;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, start_afresh);
}

bool async_is_on(TFE_Context *context)
{
    TFE_Executor *executor = PROBE_REAL(TFE_ContextGetExecutorForThread)(context);
    bool on = PROBE_REAL(TFE_ExecutorIsAsync)(executor);
    PROBE_REAL(TFE_DeleteExecutor)(executor);
    return on;
}

void async_executor_fetched(TFE_Context *context, TFE_Executor *executor)
{
    this_thread.context = context;
    this_thread.executor = executor;
}

void async_executor_set(TFE_Context *context, TFE_Executor *executor)
{
    async_executor_fetched(context, executor);
    pthread_mutex_lock(&guard);
    for (queue *at = queues; at; at = at->next) {
        if (at->context == context && at->lane == this_thread.lane) at->retired = true;
    }
    pthread_mutex_unlock(&guard);
    this_thread.lane = ++last_number;
}

bool async_any(void)
{
    return queues != NULL;
}

uint64_t async_mark(void)
{
    return last_number;
}

TFE_TensorHandle *async_handle(const promise *first)
{
    return (TFE_TensorHandle *)first->by_handle.key;
}

promise *async_next(promise *first)
{
    promise *rest = first->next;
    PROBE_REAL(TFE_DeleteTensorHandle)(first->reference);
    free(first);
    return rest;
}

/* These four need the lock. */

static queue *open_queue(TFE_Context *context, uint64_t lane)
{
    for (queue *at = queues; at; at = at->next) {
        if (at->context == context && at->lane == lane) return at;
    }
    queue *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made = (queue){queues, context, lane, false, NULL, NULL};
    queues = made;
    return made;
}

static void close_if_empty(queue *home)
{
    if (home->first) return;
    if (queues == home) queues = home->next;
    for (queue *at = queues; at; at = at->next) {
        if (at->next == home) at->next = home->next;
    }
    free(home);
}

static void unlink_promise(queue *home, promise *made)
{
    probe_table_take(&promises, made->by_handle.key);
    if (made == home->first) home->first = made->next;
    else made->previous->next = made->next;
    if (made->next) made->next->previous = made->previous;
    else home->last = made->previous;
    made->next = NULL;
}

/* Moves the queue's promises up to `mark` to a list's end, and returns the new end. */
static promise **take_until(queue *home, uint64_t mark, promise **end)
{
    while (home->first && home->first->number <= mark) {
        *end = home->first;
        unlink_promise(home, *end);
        end = &(*end)->next;
    }
    close_if_empty(home);
    return end;
}

void async_add(TFE_TensorHandle *handle, TFE_Context *context)
{
    promise *made = calloc(1, sizeof *made);
    if (!made) return;
    TF_Status *status = status_borrow();
    made->by_handle.key = handle;
    made->reference = PROBE_REAL(TFE_TensorHandleCopySharingTensor)(handle, status);
    status_give_back(status);
    if (!this_thread.lane) this_thread.lane = ++last_number;

    pthread_mutex_lock(&guard);
    queue *home = open_queue(context, this_thread.lane);
    bool added = home && probe_table_add(&promises, &made->by_handle);
    if (added) {
        made->number = ++last_number;
        made->home = home;
        made->previous = home->last;
        *(home->last ? &home->last->next : &home->first) = made;
        home->last = made;
    } else if (home) {
        close_if_empty(home);
    }
    pthread_mutex_unlock(&guard);
    if (!added) async_next(made);
}

bool async_forget(TFE_TensorHandle *handle)
{
    if (!queues) return false;
    pthread_mutex_lock(&guard);
    promise *made = probe_table_find(&promises, handle);
    if (made) {
        unlink_promise(made->home, made);
        close_if_empty(made->home);
    }
    pthread_mutex_unlock(&guard);
    if (!made) return false;
    async_next(made);
    return true;
}

promise *async_take_through(TFE_TensorHandle *handle)
{
    promise *kept = NULL;
    if (!queues) return NULL;
    pthread_mutex_lock(&guard);
    const promise *made = probe_table_find(&promises, handle);
    if (made) take_until(made->home, made->number, &kept);
    pthread_mutex_unlock(&guard);
    return kept;
}

typedef enum lanes { LANES_ALL, LANES_IN_USE, LANES_THIS_THREAD } lanes;

static bool is_among(const queue *candidate, lanes wanted)
{
    if (wanted == LANES_THIS_THREAD) return candidate->lane == this_thread.lane;
    return wanted == LANES_ALL || !candidate->retired;
}

static promise *take_lanes(TFE_Context *context, lanes wanted, uint64_t mark)
{
    PROBE_KEEP_ERRNO;
    promise *kept = NULL;
    promise **end = &kept;
    pthread_mutex_lock(&guard);
    for (queue *at = queues, *next = NULL; at; at = next) {
        next = at->next;
        if (at->context == context && is_among(at, wanted)) end = take_until(at, mark, end);
    }
    pthread_mutex_unlock(&guard);
    return kept;
}

promise *async_take_context(TFE_Context *context, uint64_t mark)
{
    return take_lanes(context, LANES_IN_USE, mark);
}

promise *async_take_executor(TFE_Executor *executor, uint64_t mark)
{
    if (executor != this_thread.executor) return NULL;
    return take_lanes(this_thread.context, LANES_THIS_THREAD, mark);
}

void async_forget_context(TFE_Context *context)
{
    PROBE_KEEP_ERRNO;
    promise *left = take_lanes(context, LANES_ALL, UINT64_MAX);
    while (left) left = async_next(left);
}
