/* A sub-allocator that is annotated with NVTX, and knows nothing of tidyscope: `arena [fixed]`. */
#include <nvtx3/nvToolsExtMem.h>
#include <stdbool.h>

enum { FRAMES = 50, FRAME_BYTES = 1024 };

static char memory[FRAMES * FRAME_BYTES];

static void serve(nvtxMemHeapHandle_t heap, const char *frame, bool fixed)
{
    nvtxMemVirtualRangeDesc_t range = {FRAME_BYTES, frame};
    nvtxMemRegionsRegisterBatch_t taken = {.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                           .heap = heap,
                                           .regionCount = 1,
                                           .regionDescElementSize = sizeof range,
                                           .regionDescElements = &range};
    nvtxMemRegionsUnregisterBatch_t given = {.refType = NVTX_MEM_REGION_REF_TYPE_POINTER,
                                             .refCount = 1,
                                             .refElementSize = sizeof(nvtxMemRegionRef_t),
                                             .refElements = &(nvtxMemRegionRef_t){frame}};
    nvtxRangePushA("serve");
    nvtxMemRegionsRegister(NULL, &taken); /* LEAK */
    if (fixed) nvtxMemRegionsUnregister(NULL, &given);
    nvtxRangePop();
}

int main(int argc, char **argv)
{
    (void)argv;
    nvtxMemVirtualRangeDesc_t whole = {sizeof memory, memory};
    nvtxMemHeapDesc_t wanted = {.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                .typeSpecificDescSize = sizeof whole,
                                .typeSpecificDesc = &whole,
                                .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                .message.ascii = "frame arena"};
    nvtxMemHeapHandle_t heap = nvtxMemHeapRegister(NULL, &wanted);
    for (size_t i = 0; i < FRAMES; i++) serve(heap, memory + i * FRAME_BYTES, argc > 1);
    nvtxMemHeapUnregister(NULL, heap);
    return 0;
}
