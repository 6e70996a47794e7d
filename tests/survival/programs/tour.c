/* Goes through the API, leaking as it does. Any call may fail, but the counters must stay right. */
#include <stdlib.h>

#include "workload.h"

static const int64_t dims[] = {2, 1, 1, 1, 1, 1, 1, 1, 2};
static uint64_t leaked;

static void drop(tidy_tensor tensor)
{
    if (tidy_tensor_alive(tensor)) REQUIRE(tidy_dispose(tensor) == TIDY_OK);
}

static void release(void *handle, void *context)
{
    (void)context;
    free(handle);
}

static bool visit(const tidy_tensor_info *info, void *context)
{
    (void)context;
    return info->tensor.id != 0;
}

static void own_tensors(tidy_device card)
{
    tidy_scope scope = tidy_scope_begin("own");
    (void)tidy_scope_set_budget(scope, 1 << 30, 0);
    tidy_label label = tidy_label_begin("label");
    tidy_kernel kernel = tidy_kernel_begin("MatMul");
    tidy_tensor base = tidy_tensor_new(card, TIDY_F32, 9, dims);
    (void)tidy_kernel_end(kernel, &base, 1);
    (void)tidy_label_end(label);
    (void)tidy_tensor_set_name(base, "weights");
    (void)tidy_tensor_move(base, tidy_device_host());
    tidy_tensor view = tidy_tensor_view(base, 1, dims);
    tidy_tensor variable = tidy_variable_new(base, "variable");
    (void)tidy_variable_assign(variable, base);
    void *block = malloc(8);
    tidy_tensor adopted = tidy_tensor_adopt(block, release, NULL, card, TIDY_F32, 1, dims);
    if (!adopted.id) free(block);
    tidy_task task = tidy_task_new("other");
    (void)tidy_tensor_give(view, task);
    (void)tidy_task_dispose(task);
    (void)tidy_scope_end(scope, &base, 1);
    drop(base);
    drop(view);
    drop(variable);
    drop(adopted);
}

static void note_tensors(void)
{
    static const char keys[2];
    tidy_note note = TIDY_NOTE_INIT;
    note.domain = tidy_domain_open("engine");
    note.device = tidy_device_foreign("npu");
    note.pool = tidy_pool_new("arena", note.device);
    note.buffer_key = keys;
    note.name = "noted";
    note.kernel = "Conv";
    note.bytes = 64;
    (void)tidy_pool_set_reserved(note.pool, 4096);
    for (int i = 0; i < 2; i++) {
        note.key = &keys[i];
        (void)tidy_note_add(&note);
    }
    for (int i = 0; i < 2; i++) tidy_note_release(note.domain, &keys[i]);
    (void)tidy_pool_dispose(note.pool);
}

static void make_mistakes(tidy_device card)
{
    tidy_kernel kernel = tidy_kernel_begin("Sloppy");
    tidy_tensor scratch = workload_tensor();
    (void)tidy_kernel_end(kernel, NULL, 0);
    drop(scratch);
    (void)tidy_dispose(scratch);
    drop(tidy_tensor_new(card, TIDY_U8, 1, (int64_t[]){1 << 30}));
    if (tidy_dry_run_begin() != TIDY_OK) return;
    drop(workload_tensor());
    (void)tidy_dry_run_end(NULL);
}

static void leak(tidy_device card)
{
    for (int i = 0; i < 40; i++) {
        tidy_tensor lost = tidy_tensor_new(card, TIDY_F32, 1, dims);
        if (workload_leaks()) leaked += lost.id != 0;
        else drop(lost);
        tidy_step();
    }
}

static void tour(void)
{
    tidy_device card = tidy_device_simulated("gpu", 1 << 20, 0);
    if (!card.id) card = tidy_device_host();
    tidy_checkpoint start = tidy_checkpoint_take();
    (void)tidy_expect_growth("cache", 0, 10);
    (void)tidy_options_set("skip=wrapper:budget=npu@1GiB");
    own_tensors(card);
    note_tensors();
    if (workload_leaks()) make_mistakes(card);
    leak(card);
    REQUIRE(tidy_memory().tensors == leaked);
    if (leaked) REQUIRE(tidy_check_leaks(start) != TIDY_OK);
    (void)tidy_tensor_each(visit, NULL);
    (void)tidy_snapshot_write("snapshot.json");
    (void)tidy_timeline_write("timeline.json");
}

int main(int argc, char **argv)
{
    return workload_main(argc, argv, (const workload_case[]){{"tour", tour}, {0}});
}
