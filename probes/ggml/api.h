/* What the probe knows of ggml, so that it needs none of its headers. The tests hold all this
 * against the real ones. */
#ifndef GGML_API_H
#define GGML_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ggml_backend;
struct ggml_backend_buffer;
struct ggml_backend_buffer_type;
struct ggml_backend_device;
struct ggml_backend_sched;
struct ggml_cgraph;
struct ggml_context;
struct ggml_tensor;

#ifndef GGML_MAX_DIMS
struct ggml_init_params {
    size_t mem_size;
    void *mem_buffer;
    bool no_alloc;
};
#endif

/* The members of ggml_tensor that have stayed where they are. */
typedef struct tensor_head {
    unsigned type;
    struct ggml_backend_buffer *buffer;
    int64_t ne[4];
} tensor_head;

/* Each function's name, result and parameters: those that the probe stands in for, and those that
 * it only calls, of which the first alone may be missing. */
/* clang-format off */
#define GGML_HOOKED_LIST(X)                                                                        \
    X(ggml_init, struct ggml_context *, struct ggml_init_params)                                   \
    X(ggml_reset, void, struct ggml_context *)                                                     \
    X(ggml_free, void, struct ggml_context *)                                                      \
    X(ggml_aligned_malloc, void *, size_t)                                                         \
    X(ggml_backend_buft_alloc_buffer, struct ggml_backend_buffer *,                                \
      struct ggml_backend_buffer_type *, size_t)                                                   \
    X(ggml_backend_cpu_buffer_from_ptr, struct ggml_backend_buffer *, void *, size_t)              \
    X(ggml_backend_buffer_free, void, struct ggml_backend_buffer *)                                \
    X(ggml_backend_alloc_ctx_tensors, struct ggml_backend_buffer *, struct ggml_context *,         \
      struct ggml_backend *)                                                                       \
    X(ggml_backend_alloc_ctx_tensors_from_buft, struct ggml_backend_buffer *,                      \
      struct ggml_context *, struct ggml_backend_buffer_type *)                                    \
    X(ggml_graph_compute_with_ctx, int, struct ggml_context *, struct ggml_cgraph *, int)          \
    X(ggml_backend_graph_compute, int, struct ggml_backend *, struct ggml_cgraph *)                \
    X(ggml_backend_graph_compute_async, int, struct ggml_backend *, struct ggml_cgraph *)          \
    X(ggml_backend_sched_graph_compute, int, struct ggml_backend_sched *, struct ggml_cgraph *)    \
    X(ggml_backend_sched_graph_compute_async, int, struct ggml_backend_sched *,                    \
      struct ggml_cgraph *)

#define GGML_CALLED_LIST(X)                                                                        \
    X(ggml_version, const char *, void)                                                            \
    X(ggml_get_mem_buffer, void *, const struct ggml_context *)                                    \
    X(ggml_get_first_tensor, struct ggml_tensor *, const struct ggml_context *)                    \
    X(ggml_get_next_tensor, struct ggml_tensor *, const struct ggml_context *,                     \
      struct ggml_tensor *)                                                                        \
    X(ggml_get_name, const char *, const struct ggml_tensor *)                                     \
    X(ggml_op_desc, const char *, const struct ggml_tensor *)                                      \
    X(ggml_n_dims, int, const struct ggml_tensor *)                                                \
    X(ggml_nbytes, size_t, const struct ggml_tensor *)                                             \
    X(ggml_type_name, const char *, unsigned)                                                      \
    X(ggml_type_size, size_t, unsigned)                                                            \
    X(ggml_blck_size, int64_t, unsigned)                                                           \
    X(ggml_backend_buft_name, const char *, struct ggml_backend_buffer_type *)                     \
    X(ggml_backend_buft_is_host, bool, struct ggml_backend_buffer_type *)                          \
    X(ggml_backend_buffer_get_type, struct ggml_backend_buffer_type *,                             \
      struct ggml_backend_buffer *)
/* clang-format on */

#endif
