/* Prints the scope path, or the counters, after each use of NVTX: `annotated WHAT`. */
#include <inttypes.h>
#include <nvtx3/nvToolsExtMem.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

void module_run(void (*body)(void));

static void print_path(void)
{
    tidy_tensor marker = tidy_tensor_new(tidy_device_host(), TIDY_F32, 0, NULL);
    tidy_tensor_info info;
    if (tidy_tensor_describe(marker, &info) == TIDY_OK) printf("[%s]", info.scope);
    tidy_dispose(marker);
}

static void pushes(void)
{
    printf("%d", nvtxRangePushA("frame"));
    printf("%d", nvtxRangePushW(L"d\u00e9code \u89e3 \U0001F600"));
    module_run(print_path);
    printf("%d", nvtxRangePop());
    print_path();
    printf("%d", nvtxRangePop());
    printf("%d", nvtxRangePop());
    print_path();
}

static void domains(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered =
                                       nvtxDomainRegisterStringW(domain, L"gemm")};
    nvtxDomainRangePushEx(domain, &event);
    nvtxRangePushA("inner");
    print_path();
    nvtxDomainRangePop(nvtxDomainCreateW(L"library"));
    nvtxRangePop();
    print_path();
}

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void *start_range(void *out_id)
{
    *(nvtxRangeId_t *)out_id = nvtxRangeStartA("elsewhere");
    nvtxRangePushA("never popped");
    return NULL;
}

static void on_thread(void *(*body)(void *), nvtxRangeId_t *id)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, id) == 0) pthread_join(thread, NULL);
}

static void threads(void)
{
    nvtxRangeId_t id = nvtxRangeStartA("request");
    print_path();
    on_thread(end_range, &id);
    nvtxRangePushA("next");
    print_path();
    nvtxRangePop();
    on_thread(start_range, &id);
    print_path();
    nvtxRangeEnd(id);
    nvtxRangeEnd(id);
}

static void tasks(void)
{
    nvtxRangePushA("outer");
    tidy_task other = tidy_task_new("other");
    tidy_task own = tidy_task_switch(other);
    nvtxRangePop();
    tidy_task_switch(own);
    tidy_task_dispose(other);
    nvtxRangePushA("next");
    print_path();
    nvtxRangePop();
}

static char memory[4096];

static void print_counters(void)
{
    tidy_memory_info now = tidy_memory();
    printf("[%" PRIu64 " %" PRIu64 " %" PRIu64 "]", now.tensors, now.bytes, now.reserved_bytes);
}

static nvtxMemHeapHandle_t add_heap(uint32_t usage, nvtxMemVirtualRangeDesc_t range)
{
    return nvtxMemHeapRegister(NULL, &(nvtxMemHeapDesc_t){.usage = usage,
                                                          .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                          .typeSpecificDescSize = sizeof range,
                                                          .typeSpecificDesc = &range});
}

static nvtxMemRegionHandle_t add_region(nvtxMemHeapHandle_t heap, nvtxMemVirtualRangeDesc_t range)
{
    nvtxMemRegionHandle_t region = NULL;
    nvtxMemRegionsRegister(
        NULL, &(nvtxMemRegionsRegisterBatch_t){.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                               .heap = heap,
                                               .regionCount = 1,
                                               .regionDescElementSize = sizeof range,
                                               .regionDescElements = &range,
                                               .regionHandleElementsOut = &region});
    return region;
}

static bool print_name(const tidy_tensor_info *info, void *unused)
{
    (void)unused;
    printf("%s", info->name);
    return true;
}

static void change_region(nvtxMemRegionHandle_t region, nvtxMemVirtualRangeDesc_t range)
{
    nvtxMemRegionsResize(NULL,
                         &(nvtxMemRegionsResizeBatch_t){.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                        .regionDescCount = 1,
                                                        .regionDescElementSize = sizeof range,
                                                        .regionDescElements = &range});
    nvtxMemRegionNameDesc_t name = {.regionRefType = NVTX_MEM_REGION_REF_TYPE_HANDLE,
                                    .nameType = NVTX_MESSAGE_TYPE_ASCII,
                                    .region.handle = region,
                                    .name.ascii = "logits"};
    nvtxMemRegionsName(NULL, &(nvtxMemRegionsNameBatch_t){.regionCount = 1,
                                                          .regionElementSize = sizeof name,
                                                          .regionElements = &name});
    tidy_tensor_each(print_name, NULL);
}

#define RANGE(offset, size) ((nvtxMemVirtualRangeDesc_t){size, memory + (offset)})

static void heaps(void)
{
    nvtxMemHeapHandle_t heap = add_heap(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, RANGE(0, 4096));
    nvtxMemRegionHandle_t region = add_region(heap, RANGE(0, 100));
    add_region(heap, RANGE(1024, 1024));
    print_counters();
    change_region(region, RANGE(0, 300));
    print_counters();
    nvtxMemHeapHandle_t inner = add_heap(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, RANGE(1024, 1024));
    add_region(inner, RANGE(1100, 7));
    add_region(add_heap(NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT, RANGE(0, 300)), RANGE(8, 8));
    print_counters();
    nvtxMemHeapUnregister(NULL, inner);
    nvtxMemHeapReset(NULL, heap);
    print_counters();
    nvtxMemHeapUnregister(NULL, heap);
    nvtxMemHeapUnregister(NULL, heap);
    nvtxMemRegionsRegister(NULL, NULL);
    print_counters();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"pushes", pushes},
                 {"domains", domains},
                 {"threads", threads},
                 {"tasks", tasks},
                 {"heaps", heaps}};
    for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof parts[0]; i++)
        if (strcmp(argv[1], parts[i].name) == 0) parts[i].run();
    return 0;
}
