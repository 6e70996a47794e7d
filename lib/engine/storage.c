#include "engine/storage.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "base/os.h"
#include "engine/driver.h"
#include "ledger/build.h"

/* A simulated card may be larger than RAM, so its large buffers are mapped with no reserve. */
enum { ALIGNMENT = 64, MAP_FROM_BYTES = 1 << 20 };

static _Alignas(ALIGNMENT) char no_bytes[1];

/* aligned_alloc bypasses malloc's per-thread cache, and costs several times as much. */
static void *take_aligned(uint64_t size_bytes)
{
    unsigned char *block =
        size_bytes < SIZE_MAX - ALIGNMENT ? malloc(size_bytes + ALIGNMENT) : NULL;
    if (!block) return NULL;
    size_t padding = ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    block[padding - 1] = (unsigned char)padding;
    return block + padding;
}

static void *take_from(const tidy_allocator *allocator, uint64_t size_bytes)
{
    driver_own_calls++;
    void *data = allocator->allocate(allocator->context, size_bytes);
    driver_own_calls--;
    return data;
}

bool storage_take(const device *place, uint64_t size_bytes, storage *out_storage)
{
    const tidy_allocator *allocator = atomic_load_explicit(&place->allocator, memory_order_acquire);
    bool mapped = !allocator && place->kind == DEVICE_SIMULATED && size_bytes >= MAP_FROM_BYTES;
    int host_errno = REAL_ERRNO;
    void *data = NULL;
    if (UNLIKELY(size_bytes == 0)) data = no_bytes;
    else if (UNLIKELY(allocator)) data = take_from(allocator, size_bytes);
    else data = mapped ? os_map(size_bytes) : take_aligned(size_bytes);
    REAL_ERRNO = host_errno;
    *out_storage = (storage){data, mapped, allocator};
    return data != NULL;
}

void storage_give_back(storage block, uint64_t size_bytes)
{
    if (UNLIKELY(size_bytes == 0)) return;
    int host_errno = REAL_ERRNO;
    unsigned char *data = block.data;
    if (UNLIKELY(block.allocator))
        block.allocator->release(block.allocator->context, data, size_bytes);
    else if (UNLIKELY(block.mapped)) os_unmap(data, size_bytes);
    else free(data - data[-1]);
    REAL_ERRNO = host_errno;
}

bool storage_copy(storage to, storage from, uint64_t size_bytes)
{
    if (size_bytes == 0) return true;
    const tidy_allocator *copier =
        to.allocator && to.allocator->copy ? to.allocator : from.allocator;
    if (copier && copier->copy)
        return copier->copy(copier->context, to.data, from.data, size_bytes);
    memcpy(to.data, from.data, size_bytes);
    return true;
}
