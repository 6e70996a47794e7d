// Decoded images, in a plain CUDA program that knows nothing of tidyscope: a loop decodes a photo
// on the GPU, looks for faces in it, and never frees the photo. `decoded_images [COUNT]`
#include <nvtx3/nvToolsExt.h>
#include <vector>

#include "check.cuh"

constexpr int WIDTH = 3688, HEIGHT = 1152, PIXELS = WIDTH * HEIGHT, THREADS = 256;
constexpr size_t SQUARE_VALUES = size_t{WIDTH} * WIDTH * 3;

static unsigned blocks_for(size_t items)
{
    return static_cast<unsigned>((items + THREADS - 1) / THREADS);
}

// The last stage of a JPEG decoder: planar YCbCr 4:2:0 becomes RGB.
__global__ void to_rgb(const unsigned char *planes, int *rgb)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= PIXELS) return;
    int chroma = at / WIDTH / 2 * (WIDTH / 2) + at % WIDTH / 2;
    float y = planes[at];
    float cb = planes[PIXELS + chroma] - 128.0f;
    float cr = planes[PIXELS + PIXELS / 4 + chroma] - 128.0f;
    float colour[] = {y + 1.402f * cr, y - 0.344f * cb - 0.714f * cr, y + 1.772f * cb};
    for (int i = 0; i < 3; i++) rgb[3 * at + i] = min(max(static_cast<int>(colour[i]), 0), 255);
}

// The detector takes a square, so a wide photo is padded below.
__global__ void concat_padding(const int *rgb, float *square)
{
    size_t at = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (at < SQUARE_VALUES) square[at] = at < size_t{PIXELS} * 3 ? rgb[at] / 255.0f : 0;
}

__global__ void count_skin(const float *square, unsigned *count)
{
    size_t at = 3 * (size_t{blockIdx.x} * blockDim.x + threadIdx.x);
    bool skin = at < SQUARE_VALUES && square[at] > 0.4f && square[at] > square[at + 1] + 0.06f &&
                square[at + 1] > square[at + 2];
    int in_block = __syncthreads_count(skin);
    if (threadIdx.x == 0) atomicAdd(count, in_block);
}

static int *decode(const std::vector<unsigned char> &file)
{
    nvtxRangePushA("decode");
    unsigned char *planes = nullptr;
    int *photo = nullptr;
    check(cudaMalloc(&planes, file.size()));
    check(cudaMemcpy(planes, file.data(), file.size(), cudaMemcpyHostToDevice));
    check(cudaMalloc(&photo, sizeof(int) * 3 * PIXELS));
    to_rgb<<<blocks_for(PIXELS), THREADS>>>(planes, photo);
    check(cudaGetLastError());
    check(cudaFree(planes));
    nvtxRangePop();
    return photo;
}

static unsigned detect_faces(const int *photo)
{
    nvtxRangePushA("detect");
    float *square = nullptr;
    unsigned *count = nullptr;
    check(cudaMalloc(&square, sizeof(float) * SQUARE_VALUES));
    check(cudaMallocManaged(&count, sizeof *count));
    *count = 0;
    concat_padding<<<blocks_for(SQUARE_VALUES), THREADS>>>(photo, square);
    count_skin<<<blocks_for(SQUARE_VALUES / 3), THREADS>>>(square, count);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    unsigned pixels = *count;
    check(cudaFree(count));
    check(cudaFree(square));
    nvtxRangePop();
    return pixels;
}

int main(int argc, char **argv)
{
    int images = argc > 1 ? std::atoi(argv[1]) : 40;
    std::vector<unsigned char> file(PIXELS + PIXELS / 2);
    for (int i = 0; i < images; i++) {
        for (size_t at = 0; at < file.size(); at++) file[at] = (at * at / 97 + 31 * i) % 256;
        int *photo = decode(file);
        std::printf("image %d: %u pixels of skin\n", i + 1, detect_faces(photo));
#ifdef FIXED
        check(cudaFree(photo));
#endif
    }
    return 0;
}
