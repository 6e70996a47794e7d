/* The driver's double: linear memory and pools. */
#include <string.h>
#include <sys/mman.h>

#include "gpu/doubles/driver.h"

enum { POOL_CHUNK_BYTES = 2 << 20 };

static block *blocks;
static uint64_t used_bytes[CARDS];
static struct CUmemPoolHandle_st default_pools[CARDS] = {{.card = 0}, {.card = 1}};

unsigned double_live_blocks(void)
{
    unsigned count = 0;
    for (const block *at = blocks; at; at = at->next) count += at->live;
    return count;
}

block *memory_find(CUdeviceptr address)
{
    block *at = blocks;
    while (at && !(at->live && address - (uintptr_t)at->data < at->size_bytes)) at = at->next;
    return at;
}

static uint64_t round_up(uint64_t bytes, uint64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static void grow(CUmemoryPool pool, size_t size_bytes)
{
    pool->used_bytes += size_bytes;
    if (pool->used_bytes <= pool->reserved_bytes) return;
    pool->reserved_bytes = round_up(pool->used_bytes, POOL_CHUNK_BYTES);
    CUmemGenericAllocationHandle handle = pool->reserved_bytes;
    CUmemAllocationProp where = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    driver_nest(CUPTI_DRIVER_TRACE_CBID_cuMemCreate, "cuMemCreate",
                &(cuMemCreate_params){&handle, POOL_CHUNK_BYTES, &where, 0});
}

/* A negative card is the host, or managed memory. */
CUresult memory_take(size_t size_bytes, int card, CUmemoryPool pool, block **out_block)
{
    if (size_bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (card >= 0 && size_bytes > CARD_BYTES - used_bytes[card]) return CUDA_ERROR_OUT_OF_MEMORY;
    block *made = blocks;
    while (made && (made->live || made->size_bytes != size_bytes)) made = made->next;
    if (!made) {
        void *data = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (data == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
        made = driver_new(sizeof *made);
        *made = (block){.data = data, .size_bytes = size_bytes, .next = blocks};
        blocks = made;
    }
    made->on_card = card >= 0;
    made->card = made->on_card ? card : driver_context()->card;
    made->live = true;
    made->pool = pool;
    if (made->on_card) used_bytes[card] += size_bytes;
    if (pool) grow(pool, size_bytes);
    *out_block = made;
    return CUDA_SUCCESS;
}

void memory_give(block *gone)
{
    if (gone->of_graph) return;
    if (!gone->live) driver_abort("a block was freed twice");
    if (streams_use(gone)) driver_abort("a block was freed while a kernel still uses it");
    gone->live = false;
    if (gone->on_card) used_bytes[gone->card] -= gone->size_bytes;
    if (gone->pool) gone->pool->used_bytes -= gone->size_bytes;
}

void memory_reset(int card)
{
    for (block *at = blocks; at; at = at->next)
        if (at->live && at->card == card && !at->pool) memory_give(at);
}

static CUresult take(size_t size_bytes, int card, void *out_address)
{
    block *made = NULL;
    CUresult result = memory_take(size_bytes, card, NULL, &made);
    if (made) memcpy(out_address, (void *)&made->data, sizeof made->data);
    return result;
}

static CUresult give(CUdeviceptr address)
{
    block *gone = memory_find(address);
    if (!address) return CUDA_SUCCESS;
    if (!gone || (uintptr_t)gone->data != address) return CUDA_ERROR_INVALID_VALUE;
    if (!gone->pool) streams_wait_for_all();
    memory_give(gone);
    return CUDA_SUCCESS;
}

DRIVER(cuMemAlloc_v2, (CUdeviceptr * address, size_t size), (address, size))
{
    return take(given->bytesize, driver_context()->card, given->dptr);
}

DRIVER(cuMemAllocPitch_v2,
       (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, unsigned element),
       (address, pitch, width, height, element))
{
    *given->pPitch = round_up(given->WidthInBytes, 512);
    return take(*given->pPitch * given->Height, driver_context()->card, given->dptr);
}

DRIVER(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
       (address, size, flags))
{
    return take(given->bytesize, -1, given->dptr);
}

DRIVER(cuMemAllocHost_v2, (void **data, size_t size), (data, size))
{
    return take(given->bytesize, -1, (void *)given->pp);
}

DRIVER(cuMemHostAlloc, (void **data, size_t size, unsigned flags), (data, size, flags))
{
    return take(given->bytesize, -1, (void *)given->pp);
}

DRIVER(cuMemFree_v2, (CUdeviceptr address), (address))
{
    return give(given->dptr);
}

DRIVER(cuMemFreeHost, (void *data), (data))
{
    return give((uintptr_t)given->p);
}

DRIVER(cuMemHostRegister_v2, (void *data, size_t size, unsigned flags), (data, size, flags))
{
    return CUDA_SUCCESS;
}

DRIVER(cuMemHostUnregister, (void *data), (data))
{
    return CUDA_SUCCESS;
}

DRIVER(cuMemGetInfo_v2, (size_t * free_bytes, size_t *total), (free_bytes, total))
{
    *given->free = CARD_BYTES - used_bytes[driver_context()->card];
    *given->total = CARD_BYTES;
    return CUDA_SUCCESS;
}

static CUresult take_in_stream(size_t size_bytes, CUmemoryPool pool, CUstream stream,
                               CUdeviceptr *out_address)
{
    block *made = streams_capturing(stream) ? NULL : streams_reuse(stream, pool, size_bytes);
    CUresult result = made ? CUDA_SUCCESS : memory_take(size_bytes, pool->card, pool, &made);
    if (!made) return result;
    made->of_graph = streams_capturing(stream);
    *out_address = (uintptr_t)made->data;
    return result;
}

DRIVER(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
       (address, size, stream))
{
    return take_in_stream(given->bytesize, &default_pools[driver_context()->card], given->hStream,
                          given->dptr);
}

DRIVER(cuMemAllocFromPoolAsync,
       (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
       (address, size, pool, stream))
{
    return take_in_stream(given->bytesize, given->pool, given->hStream, given->dptr);
}

DRIVER(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), (address, stream))
{
    block *gone = memory_find(given->dptr);
    if (!gone) return CUDA_ERROR_INVALID_VALUE;
    if (gone->of_graph) return CUDA_SUCCESS;
    if (streams_capturing(given->hStream)) driver_abort("a capture was spoilt by a free");
    streams_queue_free(given->hStream, gone);
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, CUdevice device), (pool, device))
{
    *given->pool_out = &default_pools[given->dev];
    return CUDA_SUCCESS;
}

DRIVER(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps *wanted), (pool, wanted))
{
    *given->pool = driver_new(sizeof **given->pool);
    (*given->pool)->card = given->poolProps->location.id;
    return CUDA_SUCCESS;
}

DRIVER(cuMemPoolDestroy, (CUmemoryPool pool), (pool))
{
    return CUDA_SUCCESS;
}

DRIVER(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
       (pool, attribute, value))
{
    return CUDA_SUCCESS;
}

DRIVER(cuMemPoolGetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
       (pool, attribute, value))
{
    if (given->attr != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) return CUDA_ERROR_INVALID_VALUE;
    *(cuuint64_t *)given->value = given->pool->reserved_bytes;
    return CUDA_SUCCESS;
}

DRIVER(cuMemPoolTrimTo, (CUmemoryPool pool, size_t least), (pool, least))
{
    given->pool->reserved_bytes = round_up(given->pool->used_bytes, POOL_CHUNK_BYTES);
    return CUDA_SUCCESS;
}
