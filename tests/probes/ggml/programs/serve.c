/* serve SCENARIO drop|hoard|fixed: a program of ggml's that knows nothing of tidyscope. */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>
#include <string.h>

#include "probes/common/limit.h"

enum { ROUNDS = 100, CONTEXT_BYTES = 256 << 10 };

static const char *mode;
static ggml_backend_t backend;
static struct ggml_context *held_contexts[ROUNDS];
static ggml_backend_buffer_t held_buffers[ROUNDS];

static void finish_context(struct ggml_context *context, int round)
{
    if (strcmp(mode, "fixed") == 0) ggml_free(context);
    if (strcmp(mode, "hoard") == 0) held_contexts[round] = context;
}

static void finish_buffer(ggml_backend_buffer_t buffer, int round)
{
    if (strcmp(mode, "fixed") == 0) ggml_backend_buffer_free(buffer);
    if (strcmp(mode, "hoard") == 0) held_buffers[round] = buffer;
}

static struct ggml_context *new_context(size_t size, void *memory, bool no_alloc)
{
    return ggml_init((struct ggml_init_params){size, memory, no_alloc}); /* CONTEXT */
}

static struct ggml_cgraph *graph_of(struct ggml_context *context, struct ggml_tensor *result)
{
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, result);
    return graph;
}

static void predict(struct ggml_context *context, int round)
{
    struct ggml_tensor *weights = ggml_new_tensor_2d(context, GGML_TYPE_F32, 4, 30);
    struct ggml_tensor *input = ggml_new_tensor_2d(context, GGML_TYPE_F32, 4, 20);
    ggml_set_f32(weights, 1);
    ggml_set_f32(input, (float)round);
    struct ggml_tensor *logits = ggml_set_name(ggml_mul_mat(context, weights, input), "logits");
    ggml_graph_compute_with_ctx(context, graph_of(context, logits), 1);
    printf("%g\n", (double)ggml_get_f32_1d(logits, 0));
}

static void contexts(int round)
{
    struct ggml_context *context = new_context(CONTEXT_BYTES, NULL, false);
    predict(context, round);
    finish_context(context, round);
}

/* The memory is gone by the next round, whatever becomes of its context. */
static void lent(int round)
{
    void *memory = aligned_alloc(64, CONTEXT_BYTES);
    struct ggml_context *context = new_context(CONTEXT_BYTES, memory, false);
    predict(context, round);
    finish_context(context, round);
    explicit_bzero(memory, CONTEXT_BYTES);
    free(memory);
}

/* One context serves every round, and is reset by the fixed twin alone. */
static void reused(int round)
{
    if (round == 0) held_contexts[0] = new_context((size_t)CONTEXT_BYTES * ROUNDS, NULL, false);
    predict(held_contexts[0], round);
    if (strcmp(mode, "fixed") == 0) ggml_reset(held_contexts[0]);
}

static void buffers(int round)
{
    struct ggml_context *context = new_context(CONTEXT_BYTES, NULL, true);
    ggml_set_name(ggml_new_tensor_2d(context, GGML_TYPE_Q4_0, 64, 16), "cache");
    ggml_set_name(ggml_new_tensor_1d(context, GGML_TYPE_F16, 32), "bias");
    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend); /* BUFFER */
    ggml_free(context);
    printf("%zu\n", ggml_backend_buffer_get_size(buffer));
    finish_buffer(buffer, round);
}

static void scratch_op(struct ggml_tensor *result, const struct ggml_tensor *input, int thread,
                       int threads, void *round)
{
    (void)result, (void)input, (void)thread, (void)threads;
    finish_buffer(ggml_backend_alloc_buffer(backend, 4096), *(int *)round); /* SCRATCH */
}

static void computes(int round)
{
    struct ggml_context *context = new_context(CONTEXT_BYTES, NULL, false);
    struct ggml_tensor *input = ggml_new_f32(context, 1);
    struct ggml_tensor *result = ggml_map_custom1(context, input, scratch_op, 1, &round);
    printf("%d\n", ggml_backend_graph_compute(backend, graph_of(context, result)));
    ggml_free(context);
}

static bool allocate(size_t size)
{
    return ggml_backend_alloc_buffer(backend, size) != NULL; /* ALLOCATE */
}

static void oversize_buffer(int round)
{
    if (round == 0) puts(allocate(1ULL << 50) ? "served" : "refused");
}

static void oversize_context(int round)
{
    finish_context(new_context(1ULL << 50, NULL, false), round);
}

static void exhaust(int round)
{
    if (round > 0) return;
    limit_memory(400UL << 20);
    while (allocate(4 << 20)) ggml_free(new_context(1024, NULL, true));
}

static const struct {
    const char *name;
    void (*round)(int round);
} scenarios[] = {{"contexts", contexts}, {"lent", lent},
                 {"reused", reused},     {"buffers", buffers},
                 {"computes", computes}, {"oversize-buffer", oversize_buffer},
                 {"exhaust", exhaust},   {"oversize-context", oversize_context}};

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    mode = argv[2];
    backend = ggml_backend_cpu_init();
    ggml_backend_cpu_set_n_threads(backend, 1);
    for (size_t i = 0; i < sizeof scenarios / sizeof scenarios[0]; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0) continue;
        for (int round = 0; round < ROUNDS; round++) scenarios[i].round(round);
        puts("done");
    }
    for (int round = 0; round < ROUNDS; round++) {
        ggml_free(held_contexts[round]);
        ggml_backend_buffer_free(held_buffers[round]);
    }
    ggml_backend_free(backend);
    return 0;
}
