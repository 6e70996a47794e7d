/* The driver's double: graphs, arrays, virtual memory and imports. The probe sees only their
 * handles, so the double keeps no more than that. */
#include <stdlib.h>

#include "gpu/doubles/driver.h"

static CUresult make_handle(void *out_handle)
{
    *(void **)out_handle = driver_new(1);
    return CUDA_SUCCESS;
}

#define DRIVER_ACCEPTS(name, ...)                                                                  \
    DRIVER_DEFINE(true, name, __VA_ARGS__)                                                         \
    {                                                                                              \
        return CUDA_SUCCESS;                                                                       \
    }

#define DRIVER_MAKES(member, name, ...)                                                            \
    DRIVER_DEFINE(true, name, __VA_ARGS__)                                                         \
    {                                                                                              \
        return make_handle((void *)given->member);                                                 \
    }

/* clang-format off */
DRIVER_MAKES(phGraph, cuGraphCreate, (CUgraph *graph, unsigned flags), (graph, flags))
DRIVER_MAKES(phGraphExec, cuGraphInstantiateWithFlags,
             (CUgraphExec *runnable, CUgraph graph, unsigned long long flags),
             (runnable, graph, flags))
DRIVER_MAKES(phGraphNode, cuGraphAddMemFreeNode,
             (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
              CUdeviceptr address),
             (node, graph, after, count, address))
DRIVER_ACCEPTS(cuGraphLaunch, (CUgraphExec runnable, CUstream stream), (runnable, stream))
DRIVER_ACCEPTS(cuGraphExecDestroy, (CUgraphExec runnable), (runnable))
DRIVER_ACCEPTS(cuGraphDestroy, (CUgraph graph), (graph))

DRIVER_MAKES(pHandle, cuArrayCreate_v2, (CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape),
             (array, shape))
DRIVER_MAKES(pHandle, cuArray3DCreate_v2, (CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
             (array, shape))
DRIVER_MAKES(pHandle, cuMipmappedArrayCreate,
             (CUmipmappedArray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels),
             (array, shape, levels))
DRIVER_ACCEPTS(cuArrayDestroy, (CUarray array), (array))
DRIVER_ACCEPTS(cuMipmappedArrayDestroy, (CUmipmappedArray array), (array))

DRIVER_MAKES(extMem_out, cuImportExternalMemory,
             (CUexternalMemory *memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *source),
             (memory, source))
DRIVER_ACCEPTS(cuDestroyExternalMemory, (CUexternalMemory memory), (memory))
DRIVER_ACCEPTS(cuIpcCloseMemHandle, (CUdeviceptr address), (address))
DRIVER_ACCEPTS(cuMemUnmap, (CUdeviceptr address, size_t size), (address, size))
DRIVER_ACCEPTS(cuMemAddressFree, (CUdeviceptr address, size_t size), (address, size))
/* clang-format on */

DRIVER(cuGraphAddMemAllocNode,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
        CUDA_MEM_ALLOC_NODE_PARAMS *wanted),
       (node, graph, after, count, wanted))
{
    block *made = NULL;
    CUDA_MEM_ALLOC_NODE_PARAMS *wanted = given->nodeParams;
    CUresult result = memory_take(wanted->bytesize, wanted->poolProps.location.id, NULL, &made);
    if (!made) return result;
    made->of_graph = true;
    wanted->dptr = (uintptr_t)made->data;
    return make_handle((void *)given->phGraphNode);
}

DRIVER(cuExternalMemoryGetMappedBuffer,
       (CUdeviceptr * address, CUexternalMemory memory,
        const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *part),
       (address, memory, part))
{
    block *made = NULL;
    CUresult result = memory_take(given->bufferDesc->size, -1, NULL, &made);
    if (made) *given->devPtr = (uintptr_t)made->data;
    return result;
}

/* Every handle is the same block of another process. */
DRIVER(cuIpcOpenMemHandle_v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
       (address, handle, flags))
{
    static char shared[1];
    *given->pdptr = (uintptr_t)shared;
    return CUDA_SUCCESS;
}

enum { MOST_PHYSICAL = 64, GRANULE_BYTES = 2 << 20 };

/* A handle is an index from 1, and is given out again once released, even while it is mapped. */
static struct {
    unsigned references;
    CUdeviceptr mapped_at;
} physical[MOST_PHYSICAL];

DRIVER(cuMemGetAllocationGranularity,
       (size_t * bytes, const CUmemAllocationProp *where, CUmemAllocationGranularity_flags which),
       (bytes, where, which))
{
    *given->granularity = GRANULE_BYTES;
    return CUDA_SUCCESS;
}

DRIVER(cuMemCreate,
       (CUmemGenericAllocationHandle * handle, size_t size, const CUmemAllocationProp *where,
        unsigned long long flags),
       (handle, size, where, flags))
{
    size_t index = 1;
    while (index < MOST_PHYSICAL && physical[index].references) index++;
    if (index == MOST_PHYSICAL) return CUDA_ERROR_OUT_OF_MEMORY;
    physical[index].references = 1;
    *given->handle = index;
    return CUDA_SUCCESS;
}

DRIVER(cuMemRelease, (CUmemGenericAllocationHandle handle), (handle))
{
    if (!physical[given->handle].references) return CUDA_ERROR_INVALID_VALUE;
    physical[given->handle].references--;
    return CUDA_SUCCESS;
}

DRIVER(cuMemRetainAllocationHandle, (CUmemGenericAllocationHandle * handle, void *address),
       (handle, address))
{
    size_t index = 1;
    while (index < MOST_PHYSICAL && physical[index].mapped_at != (uintptr_t)given->addr) index++;
    if (index == MOST_PHYSICAL) return CUDA_ERROR_INVALID_VALUE;
    physical[index].references++;
    *given->handle = index;
    return CUDA_SUCCESS;
}

DRIVER(cuMemAddressReserve,
       (CUdeviceptr * address, size_t size, size_t alignment, CUdeviceptr wish,
        unsigned long long flags),
       (address, size, alignment, wish, flags))
{
    static CUdeviceptr next = 1ULL << 60;
    *given->ptr = next;
    next += given->size;
    return CUDA_SUCCESS;
}

DRIVER(cuMemMap,
       (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
        unsigned long long flags),
       (address, size, offset, handle, flags))
{
    physical[given->handle].mapped_at = given->ptr;
    return CUDA_SUCCESS;
}
