/* What the probe knows of ggml, against the real headers. */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>

#include "ggml/api.h"

/* It is exported, but its header is private. */
void *ggml_aligned_malloc(size_t size);

#define CHECK_FUNCTION(name, result, ...)                                                          \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)),            \
                   #name " has another type");
GGML_HOOKED_LIST(CHECK_FUNCTION)
GGML_CALLED_LIST(CHECK_FUNCTION)

#define CHECK_MEMBER(type, name, offset)                                                           \
    _Static_assert(offsetof(type, name) == (offset), #name " has moved");
CHECK_MEMBER(struct ggml_tensor, type, offsetof(tensor_head, type))
CHECK_MEMBER(struct ggml_tensor, buffer, offsetof(tensor_head, buffer))
CHECK_MEMBER(struct ggml_tensor, ne, offsetof(tensor_head, ne))
CHECK_MEMBER(struct ggml_tensor, nb, sizeof(tensor_head))
CHECK_MEMBER(struct ggml_init_params, mem_size, 0)
CHECK_MEMBER(struct ggml_init_params, mem_buffer, sizeof(size_t))
CHECK_MEMBER(struct ggml_init_params, no_alloc, 2 * sizeof(size_t))
_Static_assert(sizeof(struct ggml_init_params) == 3 * sizeof(size_t), "it is passed by value");
