/* Where CUPTI is. It comes with the Toolkit and with PyTorch, and not with the driver. */
#ifndef CUDA_FIND_CUPTI_H
#define CUDA_FIND_CUPTI_H

#include "common/interpose.h"

/* A handle from dlopen, or NULL. `tidyscope doctor` calls it too, so that both find the same one.
 */
PROBE_EXPORT void *tidy_cuda_probe_open_cupti(void);

#endif
