/* One addition, in a context of its own: the probe has no work to do for less. */
#include <ggml-cpu.h>
#include <ggml.h>

#include "bench/probes/loop.h"

static void add(void)
{
    struct ggml_context *context = ggml_init((struct ggml_init_params){120 << 10, NULL, false});
    struct ggml_tensor *left = ggml_new_tensor_1d(context, GGML_TYPE_F32, LOOP_ELEMENTS);
    struct ggml_tensor *right = ggml_new_tensor_1d(context, GGML_TYPE_F32, LOOP_ELEMENTS);
    struct ggml_tensor *sum = ggml_add(context, ggml_set_f32(left, 1), ggml_set_f32(right, 2));
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, sum);
    if (ggml_graph_compute_with_ctx(context, graph, 1) != GGML_STATUS_SUCCESS) abort();
    ggml_free(context);
}

int main(void)
{
    loop_serve(add);
    return 0;
}
