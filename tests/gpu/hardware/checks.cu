// What only a GPU can settle about the runtime API: `checks NAME`, under `tidyscope run`. The
// library is linked only to read its counters.
#include <chrono>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.cuh"

constexpr size_t MIB = 1 << 20;

__global__ void store(int *to)
{
    if (to) *to = 1;
}

static uint64_t bytes_on(const char *device)
{
    return tidy_device_memory(tidy_device_foreign(device)).bytes;
}

static int *allocate(size_t bytes)
{
    int *block = nullptr;
    OK(cudaMalloc(&block, bytes));
    return block;
}

static size_t free_bytes()
{
    size_t available = 0, total = 0;
    OK(cudaMemGetInfo(&available, &total));
    return available;
}

static void runtime_calls()
{
    OK(cudaFree(nullptr));
    uint64_t handles = tidy_memory().tensors;
    void *pitched, *managed, *pinned, *mapped, *pooled;
    size_t pitch = 0;
    cudaStream_t stream;
    cudaEvent_t event;
    int *plain = allocate(1000);
    OK(cudaMallocPitch(&pitched, &pitch, 100, 10));
    OK(cudaMallocManaged(&managed, 300));
    OK(cudaMallocHost(&pinned, 40));
    OK(cudaHostAlloc(&mapped, 5, cudaHostAllocMapped));
    OK(cudaMallocAsync(&pooled, 7000, 0));
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&event));
    EXPECT_EQUAL(tidy_memory().tensors, handles + 8);
    EXPECT_EQUAL(bytes_on("cuda:0"), 8000 + 10 * pitch);
    EXPECT_EQUAL(bytes_on("cuda:0:managed"), 300);
    EXPECT_EQUAL(bytes_on("cuda:0:pinned"), 45);
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(stream));
    OK(cudaFreeAsync(pooled, 0));
    OK(cudaFreeHost(mapped));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
    OK(cudaFree(pitched));
    OK(cudaFree(plain));
    EXPECT_EQUAL(tidy_memory().tensors, handles);
}

static void first_allocation()
{
    int *first = allocate(1000);
    EXPECT_EQUAL(bytes_on("cuda:0"), 1000);
    OK(cudaFree(first));
}

static bool find_line(const tidy_frame *frame, void *out_line)
{
    std::printf("frame %s%s\n", frame->function ? frame->function : "?",
                frame->library ? " (library)" : "");
    if (!frame->library) *static_cast<unsigned *>(out_line) = frame->line;
    return frame->library;
}

static bool find_block(const tidy_tensor_info *block, void *out_line)
{
    if (block->bytes == 1234) OK(tidy_stack_each(block->stack, find_line, out_line));
    return true;
}

static void stacks()
{
    void *block = nullptr;
    unsigned line = 0;
    OK(cudaMalloc(&block, 1234));
    constexpr unsigned wanted = __LINE__ - 1;
    OK(tidy_tensor_each(find_block, &line));
    EXPECT_EQUAL(line, wanted);
    OK(cudaFree(block));
}

static void kernel_names()
{
    int *to = allocate(4);
    void *arguments[] = {&to};
    cudaLaunchConfig_t one_thread = {};
    one_thread.gridDim = one_thread.blockDim = 1;
    EXPECT(launches("store(int*)", [&] { store<<<1, 1>>>(to); }));
    EXPECT(launches("store(int*)", [&] { OK(cudaLaunchKernelEx(&one_thread, store, to)); }));
    EXPECT(
        launches("store(int*)", [&] { OK(cudaLaunchCooperativeKernel(store, 1, 1, arguments)); }));
    OK(cudaFree(to));
}

static void pool_growth()
{
    void *blocks[8];
    for (void *&block : blocks) OK(cudaMallocAsync(&block, 64 * MIB, 0));
    EXPECT_EQUAL(bytes_on("cuda:0"), 8 * 64 * MIB);
    for (void *block : blocks) OK(cudaFreeAsync(block, 0));
    OK(cudaDeviceSynchronize());
    EXPECT_EQUAL(bytes_on("cuda:0"), 0);
}

static bool driver_knows(const void *address)
{
    cudaPointerAttributes found = {};
    return cudaPointerGetAttributes(&found, address) == cudaSuccess &&
           found.type != cudaMemoryTypeUnregistered;
}

static void reset()
{
    alignas(4096) static char page[4096];
    void *pooled, *pinned;
    int *plain = allocate(MIB);
    OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
    OK(cudaHostRegister(page, sizeof page, cudaHostRegisterMapped));
    OK(cudaMallocAsync(&pooled, 500, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceReset());
    OK(cudaFree(nullptr));
    EXPECT(!driver_knows(plain));
    EXPECT(!driver_knows(pinned));
    EXPECT(!driver_knows(page));
    EXPECT(driver_knows(pooled));
    OK(cudaFree(allocate(8)));
    EXPECT_EQUAL(tidy_memory().bytes, 500);
    OK(cudaFreeAsync(pooled, 0));
}

// It is constructed before the runtime starts, and so is destroyed after the runtime's own handler.
static struct early_global {
    int *block = nullptr;
    ~early_global()
    {
        if (block) std::printf("a free in a global's destructor gave %d\n", cudaFree(block));
    }
} global;

static void static_destructor()
{
    global.block = allocate(4321);
}

static void graph()
{
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    int *scratch, *result;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 5000, cudaStreamPerThread));
    OK(cudaMallocAsync(&result, 300, cudaStreamPerThread));
    store<<<1, 1, 0, cudaStreamPerThread>>>(result);
    OK(cudaFreeAsync(scratch, cudaStreamPerThread));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &captured));
    OK(cudaGraphInstantiate(&runnable, captured, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    EXPECT_EQUAL(bytes_on("cuda:0"), 0);
    for (int i = 0; i < 3; i++) OK(cudaGraphLaunch(runnable, cudaStreamPerThread));
    OK(cudaDeviceSynchronize());
    EXPECT_EQUAL(bytes_on("cuda:0"), 300);
    OK(cudaGraphExecDestroy(runnable));
    OK(cudaGraphDestroy(captured));
    OK(cudaFree(result));
    EXPECT_EQUAL(bytes_on("cuda:0"), 0);
}

static void forked_child()
{
    int *inherited = allocate(64);
    pid_t child = fork();
    void *block = nullptr;
    if (child == 0) _exit(cudaMalloc(&block, 64) == cudaSuccess);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQUAL(status, 0);
    OK(cudaFree(inherited));
}

// Other users of the card move the driver's figure, so it has a margin.
static void totals()
{
    OK(cudaFree(allocate(1)));
    size_t before = free_bytes();
    int *blocks[16];
    for (int *&block : blocks) block = allocate(32 * MIB);
    size_t by_driver = before - free_bytes();
    std::printf("RESULT %llu bytes by the ledger, %zu by cudaMemGetInfo\n",
                static_cast<unsigned long long>(bytes_on("cuda:0")), by_driver);
    EXPECT_EQUAL(bytes_on("cuda:0"), 16 * 32 * MIB);
    EXPECT(by_driver > 15 * 32 * MIB && by_driver < 17 * 32 * MIB);
    for (int *block : blocks) OK(cudaFree(block));
}

template <typename Body> static double microseconds(int rounds, Body body)
{
    body();
    OK(cudaDeviceSynchronize());
    auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < rounds; i++) body();
    OK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - began;
    return took.count() / rounds;
}

static void timing()
{
    double launch = microseconds(5000, [] { store<<<1, 1>>>(nullptr); });
    double plain = microseconds(300, [] { OK(cudaFree(allocate(MIB))); });
    double pooled = microseconds(2000, [] {
        void *block = nullptr;
        OK(cudaMallocAsync(&block, MIB, 0));
        OK(cudaFreeAsync(block, 0));
    });
    std::printf("RESULT microseconds: launch %.2f, cudaMalloc and free %.2f, from a pool %.2f\n",
                launch, plain, pooled);
}

#define CHECK(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } checks[] = {CHECK(runtime_calls),
                  CHECK(first_allocation),
                  CHECK(stacks),
                  CHECK(kernel_names),
                  CHECK(pool_growth),
                  CHECK(reset),
                  CHECK(graph),
                  CHECK(forked_child),
                  CHECK(static_destructor),
                  CHECK(totals),
                  CHECK(timing)};
    for (const auto &check : checks) {
        if (argc < 2 || std::strcmp(argv[1], check.name) != 0) continue;
        check.run();
        return failures > 0;
    }
    std::fputs("usage: checks NAME\n", stderr);
    return 2;
}
