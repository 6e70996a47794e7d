/* Interleaved warm-up: one model rehearses in a dry run while another serves a real request, a
 * layer at a time on one event loop. Each has a task, which holds its scopes and its mode, so
 * neither disturbs the other. The mistake left here is the usual one: the completion callback runs
 * in whichever task was current last, and so ends the other's scope. */
#include <inttypes.h>
#include <stdio.h>

#include "ops/ops.h"

enum { LAYERS = 4, CHANNELS = 8, MODELS = 2 };

typedef struct model {
    const char *name;
    bool warming_up;
    tidy_task task;
    tidy_scope scope;
    tidy_tensor activation;
} model;

static void start(model *pass, tidy_device gpu)
{
    pass->task = tidy_task_new(pass->name);
    tidy_task_switch(pass->task);
    if (pass->warming_up) tidy_dry_run_begin();
    pass->scope = tidy_scope_begin(pass->warming_up ? "warm-up" : "request");
    pass->activation = op_random(gpu, 1, SHAPE(1, 32, 32, CHANNELS));
}

static void run_layer(model *pass, tidy_device gpu, uint32_t layer)
{
    tidy_task_switch(pass->task);
    tidy_tensor filter = op_random(gpu, 100 + layer, SHAPE(CHANNELS, 3, 3, CHANNELS));
    tidy_tensor input = pass->activation;
    pass->activation = op_conv2d(input, filter);
    tidy_dispose(input);
    tidy_dispose(filter);
}

static bool on_done(const model *pass)
{
#ifdef FIXED
    tidy_task_switch(pass->task);
#endif
    if (!pass->warming_up) printf("%s: score %.1f\n", pass->name, op_max(pass->activation));
    if (tidy_scope_end(pass->scope, NULL, 0) != TIDY_OK) return false;
    tidy_dry_run_info plan;
    if (pass->warming_up && tidy_dry_run_end(&plan) == TIDY_OK)
        printf("%s: warmed up, and will need %" PRIu64 " bytes\n", pass->name, plan.peak_bytes);
    return tidy_task_dispose(pass->task) == TIDY_OK;
}

int main(void)
{
    tidy_device gpu = tidy_device_simulated("gpu", 1024 * MIB, 0);
    model models[MODELS] = {{.name = "face", .warming_up = true}, {.name = "hand"}};
    for (int i = 0; i < MODELS; i++) start(&models[i], gpu);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        for (int i = 0; i < MODELS; i++) run_layer(&models[i], gpu, layer);
    printf("real memory peaked at %" PRIu64 " bytes\n", tidy_memory().peak_bytes);

    for (int i = 0; i < MODELS; i++)
        if (!on_done(&models[i])) return op_failure();
    return 0;
}
