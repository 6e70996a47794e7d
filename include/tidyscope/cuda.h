/* Tensors on NVIDIA GPUs. They live in the device's primary context, so their data can be given to
 * runtime-API code and to cuBLAS. The driver is opened on first use; without one, or in a build
 * without the CUDA Toolkit, calls fail with TIDY_ERROR_UNSUPPORTED and say which it is.
 *
 * A `stream` is a cudaStream_t or a CUstream, and NULL is the legacy default stream. It must
 * outlive the tensors that were made or recorded on it. */
#ifndef TIDYSCOPE_CUDA_H
#define TIDYSCOPE_CUDA_H

#include <tidyscope/core.h>

struct CUstream_st;

/* The device "cuda:N", whose capacity is the card's. A tensor is ready for work on the thread's
 * stream, and is freed in that stream's order: disposing of it waits for nothing. Tensors cannot be
 * made while that stream is being captured, nor in a child that was forked after first use. */
TIDY_API tidy_device tidy_device_cuda(int ordinal);

/* "cuda:N:pinned" is page-locked host memory, and "cuda:N:managed" migrates on demand. Such a
 * buffer is used again, or freed, only once its streams have passed the point of its disposal. */
TIDY_API tidy_device tidy_device_cuda_pinned(int ordinal);
TIDY_API tidy_device tidy_device_cuda_managed(int ordinal);

/* The stream of the tensors that this thread makes on that card from now on, of all three kinds. */
TIDY_API tidy_status tidy_cuda_set_stream(int ordinal, struct CUstream_st *stream);

/* The tensor's buffer is also used on `stream`, a stream of the same card, so freeing or moving it
 * must follow that stream's work too. Making the first use wait for the producer is up to you. */
TIDY_API tidy_status tidy_cuda_record_stream(tidy_tensor tensor, struct CUstream_st *stream);

/* Waits for the card's work, and gives back to the driver all that no tensor uses. */
TIDY_API tidy_status tidy_cuda_trim(int ordinal);

/* Tells of a CUresult or cudaError_t that `call` returned. True for an error that has broken the
 * context for good, such as an illegal address: the first is a `misuse` finding, and the card's
 * tensors then fail with TIDY_ERROR_DEVICE. `last_kernel` may be NULL. It makes no CUDA call. */
TIDY_API bool tidy_cuda_note_result(int ordinal, int result, const char *call,
                                    const char *last_kernel);

/* Turns on the CUDA and NVTX probes, as `tidyscope run` does. Call it before the first CUDA or NVTX
 * call and before starting threads, since it sets an environment variable. If it fails, the report
 * says that CUDA was not observed. The release library has no probes. */
TIDY_API tidy_status tidy_cuda_watch(void);

#endif
