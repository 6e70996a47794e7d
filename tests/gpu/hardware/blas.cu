// cuBLAS on tensors that the library owns, beside results that come from cudaMalloc and leak:
// `blas [fixed]`, under `tidyscope run`.
#include <cublas_v2.h>
#include <vector>

#include "expect.cuh"

constexpr int SIDE = 256, STEPS = 40;

static float *multiply(cublasHandle_t blas, const float *square)
{
    float *product = nullptr;
    const float one = 1, zero = 0;
    OK(cudaMalloc(&product, sizeof(float) * SIDE * SIDE));
    OK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, square, SIDE, square,
                   SIDE, &zero, product, SIDE));
    return product;
}

int main(int argc, char **)
{
    cublasHandle_t blas = nullptr;
    const int64_t dims[] = {SIDE, SIDE};
    const std::vector<float> twos(SIDE * SIDE, 2);
    OK(cublasCreate(&blas));
    for (int step = 0; step < STEPS && !failures; step++) {
        TIDY_SCOPE("step");
        void *square = tidy_tensor_data(tidy_tensor_new(tidy_device_cuda(0), TIDY_F32, 2, dims));
        OK(cudaMemcpy(square, twos.data(), sizeof(float) * twos.size(), cudaMemcpyHostToDevice));
        float *product = nullptr;
        float corner = 0;
        EXPECT(launches("", [&] { product = multiply(blas, static_cast<float *>(square)); }));
        OK(cudaMemcpy(&corner, product, sizeof corner, cudaMemcpyDeviceToHost));
        EXPECT(corner == 4 * SIDE);
        if (argc > 1) OK(cudaFree(product));
    }
    OK(cublasDestroy(blas));
    return failures > 0;
}
