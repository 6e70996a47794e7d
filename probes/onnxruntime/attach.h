/* Finding the runtime, and putting the hooks in its table. */
#ifndef ONNXRUNTIME_ATTACH_H
#define ONNXRUNTIME_ATTACH_H

#include "onnxruntime/api.h"

/* The runtime's own functions, and the hooks that replace some of them. */
extern ort_functions ort;
extern const ort_functions ort_hooks;

/* Whether a hook's caller is the program, and not the runtime. Keeps errno. */
bool attach_called_by_host(const void *return_address);

/* For the probe's own queries. Releases the status. */
static inline bool ort_ok(OrtStatus *status)
{
    if (status) ort.ReleaseStatus(status);
    return !status;
}

#endif
