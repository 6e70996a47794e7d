/* What the probe knows of ONNX Runtime, against the real header. */
#include <onnxruntime_c_api.h>

#include "onnxruntime/api.h"

#define CHECK_FUNCTION(name, slot, since, ...)                                                     \
    _Static_assert(offsetof(OrtApi, name) == (slot) * sizeof(void *), #name " has another slot");  \
    _Static_assert(__builtin_types_compatible_p(__typeof__(((OrtApi *)0)->name),                   \
                                                __typeof__(((ort_functions *)0)->name)),           \
                   #name " has another type");
ORT_HOOKED_LIST(CHECK_FUNCTION)
ORT_CALLED_LIST(CHECK_FUNCTION)

#define CHECK_VALUE(theirs, ours) _Static_assert((int)(theirs) == (int)(ours), #theirs " differs");
#define CHECK_DTYPE(name, value, ours) CHECK_VALUE(ONNX_TENSOR_ELEMENT_DATA_TYPE_##name, value)
ORT_DTYPE_LIST(CHECK_DTYPE)
CHECK_DTYPE(STRING, ORT_STRING, 0)
CHECK_VALUE(ONNX_TYPE_TENSOR, ORT_TENSOR)
CHECK_VALUE(ONNX_TYPE_SEQUENCE, ORT_SEQUENCE)
CHECK_VALUE(ONNX_TYPE_MAP, ORT_MAP)
CHECK_VALUE(ONNX_TYPE_SPARSETENSOR, ORT_SPARSE)
CHECK_VALUE(OrtArenaAllocator, ORT_ARENA_ALLOCATOR)
CHECK_VALUE(OrtMemTypeDefault, ORT_DEFAULT_MEMORY)
