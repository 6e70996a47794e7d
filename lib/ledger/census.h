/* Walks over every live tensor. Dry-run tensors are left out. */
#ifndef LEDGER_CENSUS_H
#define LEDGER_CENSUS_H

#include "ledger/tensor.h"

typedef struct census_entry {
    uint64_t handle;
    const slot *record;
    const slot *buffer;
    const cell *counts; /* may be NULL */
    uint64_t own_bytes; /* the buffer's, if they count for this tensor */
} census_entry;

/* Needs the locks of all shards. */
void census_each(void (*visit)(const census_entry *entry, void *context), void *context);

/* The tensors that were made after a tick, and are live and not kept. */
typedef struct census_leaks {
    uint64_t tensors;
    uint64_t bytes;
    uint64_t worst_handle; /* one of those from the site that made the most of them */
    uint64_t worst_tensors;
} census_leaks;

/* `task` is a task's serial number, or 0 for all of them. */
census_leaks census_find_leaks(uint64_t after_tick, uint32_t task);

/* Every live handle, the oldest first, for the caller to free. NULL when memory ran out. */
uint64_t *census_list(size_t *out_count);

#endif
