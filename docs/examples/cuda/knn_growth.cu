// KNN growth, with tensors that tidyscope owns on a GPU. Each example is concatenated to its
// class's matrix, which is the point of a KNN; but its embedding leaks beside it. Scopes end while
// their kernels are still in flight, and nothing waits until a query's answer is read.
#include <tidyscope/tidyscope.h>

#include "check.cuh"

constexpr int CLASSES = 3, FEATURES = 1000, EXAMPLES = 300, QUERIES = 30, THREADS = 256;

struct matrix {
    tidy_tensor tensor;
    int64_t rows;
};

static tidy_device gpu;
static cudaStream_t stream;

static void require(bool succeeded)
{
    if (succeeded) return;
    std::fprintf(stderr, "%s\n", tidy_last_error());
    std::exit(1);
}

static float *data(tidy_tensor tensor)
{
    void *address = tidy_tensor_data(tensor);
    require(address);
    return static_cast<float *>(address);
}

static tidy_tensor floats(tidy_device device, int64_t rows, int64_t columns)
{
    const int64_t dims[] = {rows, columns};
    tidy_tensor made = tidy_tensor_new(device, TIDY_F32, 2, dims);
    require(made.id);
    return made;
}

__global__ void add_noise(const float *from, float *to, unsigned seed, float scale)
{
    for (int i = threadIdx.x; i < FEATURES; i += blockDim.x) {
        unsigned bits = (seed * FEATURES + i + 1) * 0x9e3779b1U;
        bits = (bits ^ bits >> 15) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        to[i] = (from ? from[i] : 0) + scale * ((bits >> 8) / 8388608.0f - 1);
    }
}

// A block for each row.
__global__ void dot_rows(const float *rows, const float *query, float *scores)
{
    __shared__ float sums[THREADS];
    float sum = 0;
    for (int i = threadIdx.x; i < FEATURES; i += THREADS)
        sum += rows[blockIdx.x * FEATURES + i] * query[i];
    sums[threadIdx.x] = sum;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) scores[blockIdx.x] = sums[0];
}

// Stands for an image model: the class's own direction, under noise.
static tidy_tensor embed(int label, int sample)
{
    TIDY_SCOPE("embed");
    tidy_tensor direction = floats(gpu, 1, FEATURES);
    tidy_tensor embedding = floats(gpu, 1, FEATURES);
    add_noise<<<1, THREADS, 0, stream>>>(nullptr, data(direction), label, 1);
    add_noise<<<1, THREADS, 0, stream>>>(data(direction), data(embedding), CLASSES + sample, 2);
    check(cudaGetLastError());
    return tidy_escape(embedding);
}

static void add_example(matrix *examples, tidy_tensor embedding)
{
    constexpr size_t row_bytes = sizeof(float) * FEATURES;
    tidy_tensor longer = floats(gpu, examples->rows + 1, FEATURES);
    if (examples->rows > 0) {
        check(cudaMemcpyAsync(data(longer), data(examples->tensor), examples->rows * row_bytes,
                              cudaMemcpyDeviceToDevice, stream));
        tidy_dispose(examples->tensor);
    }
    check(cudaMemcpyAsync(data(longer) + examples->rows * FEATURES, data(embedding), row_bytes,
                          cudaMemcpyDeviceToDevice, stream));
    *examples = {longer, examples->rows + 1};
}

static int classify(const matrix *classes, int label, int sample)
{
    TIDY_SCOPE("classify");
    tidy_tensor query = embed(label, sample);
    int nearest = -1;
    float best = 0;
    for (int i = 0; i < CLASSES; i++) {
        float *scores = data(floats(tidy_device_cuda_pinned(0), classes[i].rows, 1));
        dot_rows<<<classes[i].rows, THREADS, 0, stream>>>(data(classes[i].tensor), data(query),
                                                          scores);
        check(cudaGetLastError());
        check(cudaStreamSynchronize(stream));
        for (int64_t row = 0; row < classes[i].rows; row++) {
            if (nearest >= 0 && scores[row] <= best) continue;
            best = scores[row];
            nearest = i;
        }
    }
    return nearest;
}

int main()
{
    gpu = tidy_device_cuda(0);
    require(gpu.id);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    require(tidy_cuda_set_stream(0, stream) == TIDY_OK);
    tidy_blame_skip("^floats");
#ifdef FIXED
    tidy_expect_growth("^add_example", 4 << 20, 0);
#endif
    matrix classes[CLASSES] = {};
    for (int i = 0; i < EXAMPLES; i++) {
        tidy_tensor embedding = embed(i % CLASSES, i);
        add_example(&classes[i % CLASSES], embedding);
#ifdef FIXED
        tidy_dispose(embedding);
#endif
        tidy_step();
    }

    int right = 0;
    for (int i = 0; i < QUERIES; i++)
        right += classify(classes, i % CLASSES, EXAMPLES + i) == i % CLASSES;
    std::printf("%d of %d queries were classified rightly\n", right, QUERIES);
    for (const matrix &examples : classes) tidy_dispose(examples.tensor);
    check(cudaStreamDestroy(stream));
    return 0;
}
