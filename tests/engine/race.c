/* Threads that share tensors, a variable, keys, a pool and a paging device. At the end every
 * counter must be back at zero. Build it with -fsanitize=thread to check the locking too. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tidyscope/tidyscope.h>

#include "random.h"

enum { THREADS = 4, ROUNDS = 40000, SHARED = 16, BYTES = 64, PAGING_BYTES = 6 * BYTES };

#define CHECK(condition) check(condition, #condition)

static const int64_t shape[] = {BYTES};
static tidy_device gpu;
static tidy_tensor variable;
static tidy_pool pool;
static tidy_task tasks[THREADS];
static _Atomic uint64_t shared[SHARED];
static atomic_long adopted;

static void check(bool holds, const char *what)
{
    if (holds) return;
    fprintf(stderr, "failed: %s; the last error is: %s\n", what, tidy_last_error());
    _Exit(1);
}

static tidy_tensor make(tidy_device device)
{
    tidy_tensor tensor = tidy_tensor_new(device, TIDY_U8, 1, shape);
    CHECK(tensor.id != 0);
    return tensor;
}

static void count_deletion(void *handle, void *context)
{
    (void)handle;
    (void)context;
    adopted--;
}

static void publish(uint64_t *random)
{
    tidy_tensor tensor = make(gpu);
    CHECK(tidy_keep(tensor) == TIDY_OK);
    tidy_tensor old = {atomic_exchange(&shared[random_below(random, SHARED)], tensor.id)};
    if (old.id) CHECK(tidy_dispose(old) == TIDY_OK);
}

/* Its owner may dispose of it at any moment, and another thread may page it in or out. */
static void borrow(uint64_t *random)
{
    tidy_tensor view =
        tidy_tensor_view((tidy_tensor){shared[random_below(random, SHARED)]}, 1, shape);
    if (view.id) CHECK(tidy_tensor_data(view) != NULL);
    else CHECK(tidy_last_status() == TIDY_ERROR_STALE);
}

static void train(uint64_t *random)
{
    tidy_kernel kernel = tidy_kernel_begin("Update");
    tidy_tensor value = make(random_below(random, 2) ? gpu : tidy_device_host());
    CHECK(tidy_kernel_end(kernel, &value, 1) == TIDY_OK);
    CHECK(tidy_variable_assign(variable, value) == TIDY_OK);
    CHECK(tidy_tensor_data(tidy_tensor_view(variable, 1, shape)) != NULL);
}

static void give(uint64_t *random)
{
    adopted++;
    tidy_tensor gift =
        tidy_tensor_adopt(&pool, count_deletion, NULL, tidy_device_host(), TIDY_U8, 1, shape);
    CHECK(tidy_tensor_give(gift, tasks[random_below(random, THREADS)]) == TIDY_OK);
}

static void watch(uint64_t *random)
{
    tidy_note note = TIDY_NOTE_INIT;
    note.key = &shared[random_below(random, SHARED)];
    note.buffer_key = &shared[random_below(random, 4)];
    note.bytes = BYTES;
    note.pool = pool;
    CHECK(tidy_note_add(&note).id != 0);
    const void *other = &shared[random_below(random, SHARED)];
    tidy_note_retain(note.domain, other);
    tidy_note_move(note.domain, other, random_below(random, 2) ? gpu : tidy_device_host());
    tidy_note_release(note.domain, other);
    tidy_note_release(note.domain, note.key);
}

static bool has_its_size(const tidy_tensor_info *info, void *context)
{
    (void)context;
    CHECK(info->bytes == BYTES && info->buffer_bytes == BYTES);
    return true;
}

static void survey(void)
{
    tidy_profile *profile = tidy_profile_begin();
    tidy_memory_info now = tidy_memory();
    CHECK(now.bytes == now.buffers * BYTES);
    CHECK(tidy_tensor_each(has_its_size, NULL) == TIDY_OK);
    (void)tidy_check_leaks(tidy_checkpoint_take());
    CHECK(tidy_pool_reset(pool) == TIDY_OK);
    tidy_profile_dispose(profile);
    tidy_step();
}

static void *work(void *task)
{
    static void (*const jobs[])(uint64_t *) = {publish, borrow, borrow, borrow, train, watch};
    uint64_t random = (uint64_t)((tidy_task *)task - tasks);
    CHECK(tidy_task_switch(*(tidy_task *)task).id != 0);
    for (int round = 0; round < ROUNDS; round++) {
        TIDY_SCOPE("round");
        jobs[random_below(&random, sizeof jobs / sizeof *jobs)](&random);
        if (round % 16 == 0) give(&random);
        if (round % 1000 == 0) survey();
    }
    return NULL;
}

/* The counters behind a budget cannot be read, so a dry run asks whether they are back at zero. */
static bool fits(uint64_t max_bytes, int tensors)
{
    tidy_limits no_limits = {.size = sizeof no_limits};
    tidy_device_set_limits(gpu, &no_limits);
    tidy_device_set_budget(gpu, max_bytes, 1);
    tidy_dry_run_begin();
    for (int i = 0; i < tensors; i++) tidy_tensor_new(gpu, TIDY_U8, 1, i ? (int64_t[]){0} : shape);
    return tidy_dry_run_end(NULL) == TIDY_OK;
}

int main(void)
{
    tidy_options_set("warn=0:summary=0");
    gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_limits limits = {.size = sizeof limits, .paging_threshold_bytes = PAGING_BYTES};
    CHECK(tidy_device_set_limits(gpu, &limits) == TIDY_OK);
    pool = tidy_pool_new("pool", gpu);
    tidy_tensor initial = make(gpu);
    variable = tidy_variable_new(initial, "weights");
    tidy_dispose(initial);

    tidy_scope scopes[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tidy_task own = tidy_task_switch(tasks[i] = tidy_task_new("worker"));
        scopes[i] = tidy_scope_begin("worker");
        tidy_task_switch(own);
    }
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &tasks[i]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        tidy_task_switch(tasks[i]);
        CHECK(tidy_scope_end(scopes[i], NULL, 0) == TIDY_OK);
        CHECK(tidy_task_dispose(tasks[i]) == TIDY_OK);
    }
    for (int i = 0; i < SHARED; i++) CHECK(tidy_dispose((tidy_tensor){shared[i]}) == TIDY_OK);
    CHECK(tidy_dispose(variable) == TIDY_OK && tidy_pool_dispose(pool) == TIDY_OK);

    tidy_memory_info on_gpu = tidy_device_memory(gpu);
    tidy_memory_info all = tidy_memory();
    CHECK(all.tensors == 0 && all.buffers == 0 && all.bytes == 0 && adopted == 0);
    CHECK(on_gpu.tensors == 0 && on_gpu.buffers == 0 && on_gpu.bytes == 0 && on_gpu.moves > 0);
    CHECK(fits(BYTES, 1) && !fits(BYTES - 1, 1) && !fits(BYTES, 2));
    return 0;
}
