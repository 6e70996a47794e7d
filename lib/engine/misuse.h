/* The host's mistakes. Each sets the thread's error, and is recorded as a finding. */
#ifndef ENGINE_MISUSE_H
#define ENGINE_MISUSE_H

#include "engine/thread.h"

/* For a handle that is not alive. A null one is an error but no finding: it is what a failed call
 * returned, and that failure is the cause. Returns TIDY_ERROR_STALE. */
tidy_status misuse_stale_tensor(const char *function, tidy_tensor tensor, entry_frame entry)
    __attribute__((cold));

typedef struct misuse {
    tidy_status status;
    const char *hint;
    uint32_t path;
    uint32_t kernel;      /* its name, where a kernel is concerned */
    const void *began_at; /* the return address of the call that opened what is concerned */
    entry_frame entry;    /* may be NULL */
} misuse;

/* Returns its status. */
tidy_status misuse_report(const misuse *mistake, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

#endif
