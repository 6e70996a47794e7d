/* The memory of owned buffers. Nothing here changes errno. */
#ifndef ENGINE_STORAGE_H
#define ENGINE_STORAGE_H

#include "ledger/device.h"

typedef struct storage {
    void *data;
    bool mapped;
    const tidy_allocator *allocator; /* NULL for the built-in one */
} storage;

/* False when the allocator refuses. */
bool storage_take(const device *place, uint64_t size_bytes, storage *out_storage);
void storage_give_back(storage block, uint64_t size_bytes);
bool storage_copy(storage to, storage from, uint64_t size_bytes);

#endif
