/* Random calls, misuse included, against a naive model of the lifetime rules. */
#include "engine/helpers.h"
#include "engine/random.h"

EngineSuite(model);

enum { TENSORS = 48, TASKS = 3, DEVICES = 3, MAX_DEPTH = 5, SEEDS = 20, CALLS = 2500 };
enum { GPU = 1, GPU_BYTES = 100, GPU_TENSORS = 8, ARENA = 2 };

typedef struct model_buffer {
    uint64_t bytes;
    int device;
    bool noted;
    unsigned char filling;
} model_buffer;

typedef struct model_tensor {
    tidy_tensor handle; /* stays, once it is stale */
    bool alive;
    bool kept;
    bool noted;
    bool variable;
    int task;
    int depth; /* of its owner; 0 for none */
    int64_t bytes;
    const model_buffer *buffer;
} model_tensor;

static struct {
    uint64_t random;
    model_tensor tensors[TENSORS];
    model_buffer buffers[CALLS];
    size_t buffer_count;
    tidy_task tasks[TASKS];
    tidy_scope scopes[TASKS][MAX_DEPTH];
    int depths[TASKS];
    int task;
    tidy_device devices[DEVICES];
    heap arena;
    uint64_t peak_bytes;
    uint64_t moves;
    unsigned outcomes[TIDY_ERROR_OVERSIZE];
    const char *seed; /* with `call`, where a failure is said to be */
    int call;
} model;

static int choose(int count)
{
    return (int)random_below(&model.random, (uint32_t)count);
}

/* Most often one that is alive, or that is not, as asked. */
static model_tensor *pick(bool alive)
{
    model_tensor *tensor = &model.tensors[choose(TENSORS)];
    for (int i = 0; i < 6 && tensor->alive != alive; i++) tensor = &model.tensors[choose(TENSORS)];
    return tensor;
}

static bool expect(tidy_status status, tidy_status wanted)
{
    engine_check_status(status, wanted, "", model.seed, model.call);
    model.outcomes[wanted]++;
    return wanted == TIDY_OK;
}

static tidy_status if_alive(const model_tensor *tensor)
{
    return tensor->alive ? TIDY_OK : TIDY_ERROR_STALE;
}

static tidy_memory_info usage(int device)
{
    tidy_memory_info sum = {0};
    for (int i = 0; i < TENSORS; i++) {
        const model_tensor *tensor = &model.tensors[i];
        if (!tensor->alive || tensor->buffer->device != device) continue;
        int first = 0;
        while (!model.tensors[first].alive || model.tensors[first].buffer != tensor->buffer)
            first++;
        sum.tensors++;
        sum.buffers += first == i;
        sum.bytes += first == i ? tensor->buffer->bytes : 0;
    }
    return sum;
}

static tidy_status if_room(int device, uint64_t tensors, uint64_t bytes)
{
    tidy_memory_info used = usage(device);
    bool full = used.tensors + tensors > GPU_TENSORS || (bytes && used.bytes + bytes > GPU_BYTES);
    return device == GPU && full ? TIDY_ERROR_OUT_OF_MEMORY : TIDY_OK;
}

static bool add(model_tensor *place, tidy_tensor handle, tidy_status wanted, model_tensor made)
{
    if (!expect(handle.id ? TIDY_OK : tidy_last_status(), wanted)) return false;
    *place = made;
    place->handle = handle;
    place->alive = true;
    place->task = model.task;
    place->depth = made.kept || made.noted ? 0 : model.depths[model.task];
    return true;
}

static void call_new(void)
{
    model_tensor *place = pick(false);
    if (place->alive) return;
    model_buffer *buffer = &model.buffers[model.buffer_count++];
    int64_t bytes = 8 * (int64_t)choose(6);
    *buffer = (model_buffer){.bytes = (uint64_t)bytes, .filling = (unsigned char)model.call};
    buffer->device = choose(DEVICES);
    buffer->noted = choose(8) == 0;
    model_tensor made = {.noted = buffer->noted, .bytes = bytes, .buffer = buffer};
    tidy_device device = model.devices[buffer->device];
    if (buffer->noted)
        add(place, tidy_note_new(place, device, TIDY_U8, SHAPE(bytes)), TIDY_OK, made);
    else if (add(place, bytes_on(device, bytes), if_room(buffer->device, 1, buffer->bytes), made))
        memset(tidy_tensor_data(place->handle), buffer->filling, buffer->bytes);
}

static void call_share(void)
{
    const model_tensor *base = pick(true);
    model_tensor *place = pick(false);
    if (place->alive) return;
    bool variable = choose(4) == 0;
    model_tensor made = {.kept = variable, .variable = variable, .buffer = base->buffer};
    made.bytes = variable ? base->bytes : 8 * (int64_t)choose(3);
    tidy_status wanted = if_alive(base);
    if (base->alive)
        wanted =
            made.bytes > base->bytes ? TIDY_ERROR_ARGUMENT : if_room(base->buffer->device, 1, 0);
    add(place,
        variable ? tidy_variable_new(base->handle, NULL) : view_bytes(base->handle, made.bytes),
        wanted, made);
}

static void call_assign(void)
{
    model_tensor *target = pick(true);
    const model_tensor *value = pick(true);
    for (int i = 0; i < 8 && !target->variable; i++) target = pick(true);
    for (int i = 0; i < 8 && value->bytes != target->bytes; i++) value = pick(true);
    tidy_status wanted = target->alive ? if_alive(value) : TIDY_ERROR_STALE;
    if (wanted == TIDY_OK && (!target->variable || target->bytes != value->bytes))
        wanted = TIDY_ERROR_ARGUMENT;
    if (expect(tidy_variable_assign(target->handle, value->handle), wanted))
        target->buffer = value->buffer;
}

static void call_dispose(void)
{
    model_tensor *tensor = pick(true);
    if (tensor->noted && choose(2)) tidy_note_dispose(tensor);
    else expect(tidy_dispose(tensor->handle), if_alive(tensor));
    tensor->alive = false;
}

static void call_keep(void)
{
    model_tensor *tensor = pick(true);
    expect(tidy_keep(tensor->handle), if_alive(tensor));
    tensor->kept = true;
    tensor->depth = 0;
}

static void call_move(void)
{
    const model_tensor *tensor = pick(true);
    int to = choose(DEVICES);
    bool moves = tensor->alive && tensor->buffer->device != to;
    uint64_t users = 0;
    for (int i = 0; i < TENSORS; i++)
        users += model.tensors[i].alive && model.tensors[i].buffer == tensor->buffer;
    tidy_status wanted = if_alive(tensor);
    if (moves && !tensor->buffer->noted) wanted = if_room(to, users, tensor->buffer->bytes);
    if (!expect(tidy_tensor_move(tensor->handle, model.devices[to]), wanted) || !moves) return;
    model.buffers[tensor->buffer - model.buffers].device = to;
    model.moves++;
}

static void call_give(void)
{
    model_tensor *tensor = pick(true);
    tensor->task = choose(TASKS);
    tensor->depth = tensor->kept || tensor->noted ? 0 : model.depths[tensor->task];
    expect(tidy_tensor_give(tensor->handle, model.tasks[tensor->task]), if_alive(tensor));
}

static void call_begin(void)
{
    int *depth = &model.depths[model.task];
    if (*depth < MAX_DEPTH) model.scopes[model.task][(*depth)++] = tidy_scope_begin("scope");
}

static void sweep(int task, int depth)
{
    for (model_tensor *tensor = model.tensors; tensor < model.tensors + TENSORS; tensor++)
        if (tensor->task == task && tensor->depth > depth) tensor->alive = false;
    model.depths[task] = depth;
}

/* Usually the right scope, but at times an outer one, or another task's. */
static void call_end(void)
{
    int task = choose(8) ? model.task : choose(TASKS);
    int open = model.depths[task];
    if (open == 0) return;
    int depth = choose(4) ? open - 1 : choose(open);
    bool unwind = choose(4) == 0;
    model_tensor *result = pick(true);
    size_t results = (size_t)choose(2);
    tidy_status status = (unwind ? tidy_scope_unwind : tidy_scope_end)(model.scopes[task][depth],
                                                                       &result->handle, results);
    if (task != model.task || (depth != open - 1 && !unwind)) {
        expect(status, TIDY_ERROR_ORDER);
        return;
    }
    expect(status, results && result->handle.id ? if_alive(result) : TIDY_OK);
    if (results && result->task == task && result->depth > depth) result->depth = depth;
    sweep(task, depth);
}

static void replace_task(int task)
{
    expect(tidy_task_dispose(model.tasks[task]), model.depths[task] ? TIDY_ERROR_ORDER : TIDY_OK);
    sweep(task, 0);
    model.tasks[task] = tidy_task_new("task");
}

static void call_switch(void)
{
    if (choose(10) == 0) replace_task(choose(TASKS));
    model.task = choose(TASKS);
    assert_made(tidy_task_switch(model.tasks[model.task]));
}

static bool agrees(const model_tensor *tensor)
{
    if (tidy_tensor_alive(tensor->handle) != tensor->alive) return false;
    if (!tensor->alive || tensor->buffer->noted || tensor->bytes == 0) return true;
    const unsigned char *data = tidy_tensor_data(tensor->handle);
    return data && data[tensor->bytes - 1] == tensor->buffer->filling;
}

static void compare(bool reads_counters)
{
    uint64_t bytes = 0;
    for (int device = 0; device < DEVICES; device++) {
        tidy_memory_info used = usage(device);
        if (reads_counters)
            engine_check_memory(model.devices[device], used.tensors, used.buffers, used.bytes,
                                model.seed, model.call);
        bytes += used.bytes;
    }
    if (bytes > model.peak_bytes) model.peak_bytes = bytes;
    if (!reads_counters) return;
    tidy_memory_info all = tidy_memory();
    bool same =
        all.bytes == bytes && all.peak_bytes == model.peak_bytes && all.moves == model.moves;
    for (int i = 0; same && i < TENSORS; i++) same = agrees(&model.tensors[i]);
    if (!same) cr_assert_fail("%s:%d: the library and the model differ", model.seed, model.call);
}

static void run_seed(unsigned seed)
{
    static void (*const calls[])(void) = {
        call_new,     call_new,     call_new,  call_new,    call_share, call_share,
        call_dispose, call_dispose, call_keep, call_move,   call_give,  call_begin,
        call_begin,   call_end,     call_end,  call_assign, call_switch};
    model.random = seed;
    model.seed = test_format("seed %u, call", seed);
    model.buffer_count = 0;
    call_switch();
    for (model.call = 0; model.call < CALLS; model.call++) {
        calls[choose(sizeof calls / sizeof *calls)]();
        /* Reading the counters settles them, so every other seed lets them run on. */
        compare(seed % 2 || choose(40) == 0);
    }
    for (int task = 0; task < TASKS; task++) replace_task(task);
    for (int i = 0; i < TENSORS; i++) {
        if (model.tensors[i].alive) assert_ok(tidy_dispose(model.tensors[i].handle));
        model.tensors[i].alive = false;
    }
    assert_memory(0, 0, 0);
    cr_assert_eq(model.arena.blocks, 0);
}

Test(model, agrees_with_the_library_after_every_call)
{
    tidy_allocator allocator = heap_allocator(&model.arena);
    model.devices[0] = HOST;
    model.devices[GPU] = tidy_device_simulated("gpu", GPU_BYTES, 0);
    model.devices[ARENA] = tidy_device_new("arena", &allocator);
    assert_ok(tidy_device_set_budget(model.devices[GPU], 0, GPU_TENSORS));
    for (int task = 0; task < TASKS; task++) model.tasks[task] = tidy_task_new("task");
    for (unsigned seed = 1; seed <= SEEDS; seed++) run_seed(seed);
    for (int status = TIDY_OK; status <= TIDY_ERROR_OUT_OF_MEMORY; status++)
        cr_assert_gt(model.outcomes[status], 100, "too few calls gave status %d", status);
}
