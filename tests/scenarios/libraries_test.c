/* The leak is inside an op or a library call, or what holds the tensors is a graph. */
#include "scenario.h"

static tidy_tensor engine_batch_to_space(tidy_tensor input, bool faulty)
{
    tidy_kernel kernel = tidy_kernel_begin("BatchToSpaceND");
    tidy_tensor reshaped = tidy_tensor_view(input, 2, (int64_t[]){4, 16}); /* RESHAPED */
    tidy_tensor output = TENSOR(tidy_device_host(), 8, 8);
    if (!faulty) tidy_dispose(reshaped);
    tidy_kernel_end(kernel, &output, 1);
    return output;
}

static void kernel_intermediate(bool faulty)
{
    tidy_tensor input = TENSOR(tidy_device_host(), 64);
    for (int i = 0; i < 30; i++) {
        tidy_dispose(engine_batch_to_space(input, faulty));
        scenario_step();
    }
}

static void kernel_intermediate_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "kernel-leak");
    assert_blames(found, __FILE__, "RESHAPED");
    assert_text(found, "kernel", "BatchToSpaceND");
    assert_integer(found, "tensors", 30);
}

SCENARIO(libraries, kernel_intermediate)

static void engine_execute_graph(bool faulty)
{
    static const char *const ops[] = {"Conv2D", "Relu", "Add", "Mul", "Sub", "Exp",
                                      "Max",    "Sum",  "Div", "Pad", "Cast"};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++) {
        tidy_kernel kernel = tidy_kernel_begin(ops[i]);
        tidy_tensor output = TENSOR(tidy_device_host(), 16 * (int64_t)(i + 1));
        tidy_kernel_end(kernel, &output, 1);
        if (!faulty) tidy_dispose(output);
    }
}

static void graph_executor(bool faulty)
{
    for (int i = 0; i < 30; i++) {
        engine_execute_graph(faulty); /* EXECUTE */
        scenario_work(tidy_device_host());
        scenario_step();
    }
}

static void graph_executor_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "EXECUTE");
    assert_integer(found, "tensors", 11 * 30);
}

SCENARIO(libraries, graph_executor)

static tidy_tensor engine_scalar_to_tensor(bool faulty)
{
    tidy_kernel kernel = tidy_kernel_begin("ToTensor");
    tidy_tensor first = TENSOR(tidy_device_host(), 1); /* REPLACED */
    tidy_tensor converted = TENSOR(tidy_device_host(), 1);
    if (!faulty) tidy_dispose(first);
    tidy_kernel_end(kernel, &converted, 1);
    return converted;
}

static void masked_by_a_scope(bool faulty)
{
    for (int i = 0; i < 30; i++) {
        TIDY_SCOPE("request");
        (void)engine_scalar_to_tensor(faulty);
        scenario_step();
    }
    cr_assert_eq(tidy_memory().tensors, 0);
}

static void masked_by_a_scope_verdict(const json_t *report)
{
    assert_blames(scenario_only(report, "kernel-leak"), __FILE__, "REPLACED");
}

SCENARIO(libraries, masked_by_a_scope)

enum { LAYERS = 8 };

/* Each token's keys and values replace the last token's, and the last of all are returned. */
static void engine_generate(int tokens, tidy_tensor *out_cache)
{
    for (int token = 1; token <= tokens; token++) {
        for (int layer = 0; layer < LAYERS; layer++) {
            tidy_tensor longer = TENSOR(tidy_device_host(), token, 64);
            if (token > 1) tidy_dispose(out_cache[layer]);
            out_cache[layer] = longer;
        }
    }
}

static void abandoned_cache(bool faulty)
{
    for (int i = 0; i < 30; i++) {
        tidy_tensor cache[LAYERS] = {{0}};
        engine_generate(5 + scenario_random(30), cache); /* GENERATE */
        for (int layer = 0; !faulty && layer < LAYERS; layer++) tidy_dispose(cache[layer]);
        scenario_step();
    }
}

static void abandoned_cache_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "GENERATE");
    assert_integer(found, "tensors", 30 * LAYERS);
}

SCENARIO(libraries, abandoned_cache)

enum { STEPS = 60, NODES = 6 };

static void forward(tidy_tensor *out_graph)
{
    out_graph[0] = TENSOR(tidy_device_host(), 32, 128); /* HIDDEN */
    out_graph[1] = TENSOR(tidy_device_host(), 32, 64);
    out_graph[2] = TENSOR(tidy_device_host(), 32, 10);
    out_graph[3] = TENSOR(tidy_device_host(), 32, 1);
    out_graph[4] = TENSOR(tidy_device_host(), 32);
    out_graph[5] = TENSOR(tidy_device_host(), 1);
}

static void release_graphs(const tidy_tensor *nodes, int count)
{
    for (int i = 0; i < count; i++) tidy_dispose(nodes[i]);
}

/* A running total holds every step's graph, until it is dropped at the end. */
static void running_loss(bool faulty)
{
    tidy_tensor graphs[STEPS * NODES];
    for (int i = 0; i < STEPS; i++) {
        forward(&graphs[i * NODES]);
        scenario_work(tidy_device_host());
        if (!faulty) release_graphs(&graphs[i * NODES], NODES);
        scenario_step();
    }
    if (faulty) release_graphs(graphs, STEPS * NODES);
}

static void running_loss_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "HIDDEN");
    assert_integer(found, "tensors", STEPS * NODES);
    assert_text(found, "cause", "retained");
}

SCENARIO(libraries, running_loss)

static void streaming_with_gradients(bool faulty)
{
    for (int i = 0; i < STEPS; i++) {
        tidy_tensor graph[NODES];
        forward(graph);
        if (!faulty) release_graphs(graph, NODES);
        scenario_step();
    }
}

static void streaming_with_gradients_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_integer(found, "tensors", STEPS * NODES);
    assert_contains(test_json_text(found, "hint"), "gradient");
}

SCENARIO(libraries, streaming_with_gradients)

/* The same holder, but only for one pass: a high peak, and a flat floor. */
static void activations_of_one_pass(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", GIB, 0);
    for (int i = 0; i < 25; i++) {
        TIDY_SCOPE("forward");
        uint64_t bytes = i == 24 && faulty ? 40 * MIB : MIB;
        for (int layer = 0; layer < 30; layer++) {
            if (!BYTES(gpu, bytes).id) return; /* ACTIVATION */
            scenario_work(tidy_device_host());
        }
        scenario_step();
    }
}

static void activations_of_one_pass_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "out-of-memory");
    assert_text(found, "cause", "working-set");
    assert_blames(found, __FILE__, "ACTIVATION");
}

SCENARIO(libraries, activations_of_one_pass)
