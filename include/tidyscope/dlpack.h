/* Sharing tensors with other libraries through DLPack, with no copy. The structs are those of
 * <dlpack/dlpack.h>: the versioned one of DLPack 1.x, and the older one as "legacy". Waiting for
 * work that a device has in flight is up to the caller. */
#ifndef TIDYSCOPE_DLPACK_H
#define TIDYSCOPE_DLPACK_H

#include <tidyscope/core.h>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Adopts the tensor, so that its deleter runs once its last view here is disposed of. On failure
 * the caller still owns it. TIDY_ERROR_UNSUPPORTED for one that is read-only, not compact and
 * row-major, of another major version, or on a device other than the CPU or CUDA. */
TIDY_API tidy_tensor tidy_dlpack_import(struct DLManagedTensorVersioned *managed);
TIDY_API tidy_tensor tidy_dlpack_import_legacy(struct DLManagedTensor *managed);

/* The export holds a kept view of `tensor`, which itself may then be disposed of. Any thread may
 * call the deleter, once; until then the buffer must not be moved. NULL, with an error, for a
 * tensor that has no data, an opaque type, or a device that DLPack cannot name. The handle of an
 * adopted tensor is taken for its data. */
TIDY_API struct DLManagedTensorVersioned *tidy_dlpack_export(tidy_tensor tensor);
TIDY_API struct DLManagedTensor *tidy_dlpack_export_legacy(tidy_tensor tensor);

#endif
