/* Linear memory: plain, pitched, managed, stream-ordered, pinned, and other processes'. */
#include "cuda/graphs.h"
#include "cuda/objects.h"

static object_birth block_in_context(const call *made, memory_kind kind, uint64_t size_bytes)
{
    return (object_birth){
        .place = {call_card(made), kind}, .bytes = size_bytes, .context = made->context};
}

static void add_block(const call *made, object_birth birth, const CUdeviceptr *address)
{
    if (made->succeeded) birth.key = *address;
    object_made(made, birth);
}

void memory_plain(const call *made)
{
    PARAMETERS(given, cuMemAlloc_v2, made);
    add_block(made, block_in_context(made, KIND_DEVICE, given->bytesize), given->dptr);
}

void memory_pitched(const call *made)
{
    PARAMETERS(given, cuMemAllocPitch_v2, made);
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(made->succeeded ? *given->pPitch : given->WidthInBytes,
                               given->Height, &bytes))
        bytes = UINT64_MAX;
    add_block(made, block_in_context(made, KIND_DEVICE, bytes), given->dptr);
}

void memory_managed(const call *made)
{
    PARAMETERS(given, cuMemAllocManaged, made);
    add_block(made, block_in_context(made, KIND_MANAGED, given->bytesize), given->dptr);
}

void memory_free(const call *made)
{
    PARAMETERS(given, cuMemFree_v2, made);
    object_release(made, SPACE_ADDRESS, given->dptr);
}

/* Such memory outlives its context. During a capture, the call only adds a node. */
static void add_in_stream(const call *made, object_birth birth, const CUdeviceptr *address,
                          CUstream stream)
{
    if (made->succeeded) birth.key = *address;
    if (!made->succeeded || !graph_capture(made, stream, birth)) object_made(made, birth);
}

void memory_async(const call *made)
{
    PARAMETERS(given, cuMemAllocAsync, made);
    object_place place =
        object_place_of(given->hStream, (object_place){call_card(made), KIND_DEVICE});
    add_in_stream(made, (object_birth){.place = place, .bytes = given->bytesize}, given->dptr,
                  given->hStream);
}

void memory_from_pool(const call *made)
{
    PARAMETERS(given, cuMemAllocFromPoolAsync, made);
    object_place place = object_place_of(given->pool, (object_place){call_card(made), KIND_DEVICE});
    add_in_stream(made, (object_birth){.place = place, .bytes = given->bytesize}, given->dptr,
                  given->hStream);
}

void memory_free_async(const call *made)
{
    PARAMETERS(given, cuMemFreeAsync, made);
    if (!made->succeeded ||
        !graph_capture(made, given->hStream, (object_birth){.key = given->dptr}))
        object_release(made, SPACE_ADDRESS, given->dptr);
}

void memory_pinned(const call *made)
{
    PARAMETERS(given, cuMemAllocHost_v2, made);
    object_birth birth = block_in_context(made, KIND_PINNED, given->bytesize);
    if (made->succeeded) birth.key = (uintptr_t)*given->pp;
    object_made(made, birth);
}

void memory_free_pinned(const call *made)
{
    PARAMETERS(given, cuMemFreeHost, made);
    object_release(made, SPACE_ADDRESS, (uintptr_t)given->p);
}

void memory_register(const call *made)
{
    PARAMETERS(given, cuMemHostRegister_v2, made);
    object_birth birth = block_in_context(made, KIND_PINNED, given->bytesize);
    birth.space = SPACE_REGISTERED;
    birth.key = (uintptr_t)given->p;
    object_made(made, birth);
}

void memory_unregister(const call *made)
{
    PARAMETERS(given, cuMemHostUnregister, made);
    object_release(made, SPACE_REGISTERED, (uintptr_t)given->p);
}

/* The bytes are someone else's, and the mapping can leak all the same. */
static object_birth borrowed(const call *made)
{
    object_birth birth = block_in_context(made, KIND_DEVICE, 0);
    birth.handle = "borrowed";
    return birth;
}

void memory_import_from_pool(const call *made)
{
    PARAMETERS(given, cuMemPoolImportPointer, made);
    object_birth birth = borrowed(made);
    birth.context = NULL;
    add_block(made, birth, given->ptr_out);
}

void memory_open_shared(const call *made)
{
    PARAMETERS(given, cuIpcOpenMemHandle_v2, made);
    object_birth birth = borrowed(made);
    birth.shared = true;
    add_block(made, birth, given->pdptr);
}

void memory_map_external(const call *made)
{
    PARAMETERS(given, cuExternalMemoryGetMappedBuffer, made);
    add_block(made, borrowed(made), given->devPtr);
}

/* The probe may not ask the driver for a card's size, so it listens when the program does. */
void memory_total(const call *made)
{
    PARAMETERS(given, cuDeviceTotalMem_v2, made);
    if (made->succeeded) object_set_capacity(given->dev, *given->bytes);
}

void memory_info(const call *made)
{
    PARAMETERS(given, cuMemGetInfo_v2, made);
    if (made->succeeded && given->total) object_set_capacity(call_card(made), *given->total);
}
