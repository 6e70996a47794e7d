/* Tasks hold the stacks of scopes. Each thread starts with a task of its own; an event loop or a
 * coroutine scheduler makes more, and switches between them. */
#ifndef TIDYSCOPE_TASK_H
#define TIDYSCOPE_TASK_H

#include <tidyscope/core.h>

TIDY_API tidy_task tidy_task_new(const char *name);
TIDY_API tidy_task tidy_task_current(void);

/* Returns the task that was current. A task is current on one thread at most, and a thread's own
 * task never leaves it: otherwise nothing changes, and the result is null. */
TIDY_API tidy_task tidy_task_switch(tidy_task next);

/* Scopes that the task left open are reported as a `misuse` and ended, with TIDY_ERROR_ORDER. If it
 * is the current task, the thread goes back to its own. A thread's own task ends with the thread;
 * what its open scopes own is then reported and left alive. */
TIDY_API tidy_status tidy_task_dispose(tidy_task task);

/* The innermost open scope of `task` becomes the tensor's owner; with none, nobody is. */
TIDY_API tidy_status tidy_tensor_give(tidy_tensor tensor, tidy_task task);

/* No scope owns the tensor any more, so the caller must dispose of it. It is not kept: leak checks
 * still count it. */
TIDY_API tidy_status tidy_tensor_detach(tidy_tensor tensor);

typedef struct tidy_dry_run_info {
    size_t size;
    uint64_t peak_bytes;
    uint64_t peak_tensors;
    uint64_t largest_bytes; /* the largest single request */
    uint64_t oversized;     /* requests that their device can never serve */
    bool fits;              /* whether every request would have been served */
} tidy_dry_run_info;

/* Until its end, the current task's new tensors get shapes and are checked against their device's
 * limits, but take no memory and stay out of the counters. A request past a limit is recorded as a
 * finding and still succeeds, so that one pass shows everything. Dry runs do not nest. */
TIDY_API tidy_status tidy_dry_run_begin(void);
TIDY_API bool tidy_dry_run_active(void);

/* Returns the status that the first request past a limit would have had. `out_info` may be NULL. */
TIDY_API tidy_status tidy_dry_run_end_sized(size_t size, tidy_dry_run_info *out_info);

static inline tidy_status tidy_dry_run_end(tidy_dry_run_info *out_info)
{
    return tidy_dry_run_end_sized(sizeof(tidy_dry_run_info), out_info);
}

#endif
