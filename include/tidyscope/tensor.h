/* Tensors that the library owns. A new one belongs to the innermost open scope of the current
 * task; with none, to nobody. Using a disposed handle fails with TIDY_ERROR_STALE and is recorded
 * as a `misuse` finding. */
#ifndef TIDYSCOPE_TENSOR_H
#define TIDYSCOPE_TENSOR_H

#include <tidyscope/core.h>
#include <tidyscope/dtype.h>

/* The data is aligned to 64 bytes and not initialized. `dims` may be NULL for rank 0. */
TIDY_API tidy_tensor tidy_tensor_new(tidy_device device, tidy_dtype dtype, int rank,
                                     const int64_t *dims);

/* A new tensor over all of `base`, or a prefix of it. It keeps the buffer alive, and adds no bytes.
 * A view of a noted tensor is disposed of by its scope like any other. */
TIDY_API tidy_tensor tidy_tensor_view(tidy_tensor base, int rank, const int64_t *dims);

/* A view that starts `offset_bytes` into `base`, perhaps as another type. It must lie within it. */
TIDY_API tidy_tensor tidy_tensor_view_at(tidy_tensor base, uint64_t offset_bytes, tidy_dtype dtype,
                                         int rank, const int64_t *dims);

/* Runs once, with no lock held, on the thread that disposes of the buffer's last tensor. */
typedef void (*tidy_deleter)(void *handle, void *context);

/* Takes ownership of anything that has a deleter: memory, a TFE_TensorHandle, a FILE.
 * tidy_tensor_data returns `handle`. On failure the caller still owns it. */
TIDY_API tidy_tensor tidy_tensor_adopt(void *handle, tidy_deleter deleter, void *context,
                                       tidy_device device, tidy_dtype dtype, int rank,
                                       const int64_t *dims);

/* A question, never a misuse. */
TIDY_API bool tidy_tensor_alive(tidy_tensor tensor);

/* Valid until the buffer is freed or moved. NULL, with an error, for a tensor that is noted or was
 * made in a dry run. A tensor of no elements has a pointer that must not be read. */
TIDY_API void *tidy_tensor_data(tidy_tensor tensor);

/* Moves the buffer, and so every view of it. Nothing else may use the buffer meanwhile. For a noted
 * tensor this only records the move; an adopted one cannot move. */
TIDY_API tidy_status tidy_tensor_move(tidy_tensor tensor, tidy_device to);

/* The name is copied, and shows in snapshots and reports. */
TIDY_API tidy_status tidy_tensor_set_name(tidy_tensor tensor, const char *name);

/* No scope will dispose of this handle, and no leak check counts it. Permanent; views of it are
 * not kept. A line whose kept tensors pile up without end is still a `leak`. */
TIDY_API tidy_status tidy_keep(tidy_tensor tensor);

TIDY_API tidy_status tidy_dispose(tidy_tensor tensor);

/* A kept tensor that shares the buffer of `initial`, until it is assigned another. */
TIDY_API tidy_tensor tidy_variable_new(tidy_tensor initial, const char *name);

/* Makes the variable share the buffer of `value`, which must have its dtype and shape. `value`
 * stays alive, and may be the variable itself. */
TIDY_API tidy_status tidy_variable_assign(tidy_tensor variable, tidy_tensor value);

#define TIDY_TENSOR_KEPT 1U
#define TIDY_TENSOR_VIEW 2U
#define TIDY_TENSOR_NOTED 4U
#define TIDY_TENSOR_VARIABLE 8U
#define TIDY_TENSOR_DRY 16U

/* Texts are "" where they do not apply, and are never freed. */
typedef struct tidy_tensor_info {
    size_t size;
    tidy_tensor tensor;
    tidy_device device;
    tidy_dtype dtype;
    int rank; /* -1 where an engine has not told it */
    int64_t dims[TIDY_MAX_RANK];
    uint64_t bytes;        /* what this tensor spans */
    uint64_t buffer_bytes; /* what it keeps alive */
    uint64_t age_steps;
    uint64_t age_allocations;
    uint32_t flags; /* TIDY_TENSOR_* */
    const char *kernel;
    const char *scope; /* the path that it was made in, such as "main/request" */
    const char *owner; /* the path of the scope that will dispose of it */
    tidy_stack stack;  /* where it was made */
    char name[256];
} tidy_tensor_info;

TIDY_API tidy_status tidy_tensor_describe_sized(tidy_tensor tensor, size_t size,
                                                tidy_tensor_info *out_info);

static inline tidy_status tidy_tensor_describe(tidy_tensor tensor, tidy_tensor_info *out_info)
{
    return tidy_tensor_describe_sized(tensor, sizeof(tidy_tensor_info), out_info);
}

#ifdef TIDY_DISABLE
/* It is called on noted tensors too. */
#pragma weak tidy_keep
#define tidy_keep(...) (tidy_keep ? tidy_keep(__VA_ARGS__) : TIDY_OK)
#endif

#endif
