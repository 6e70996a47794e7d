// Ends the program, saying why, if a CUDA call failed.
#ifndef EXAMPLES_CHECK_CUH
#define EXAMPLES_CHECK_CUH

#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t error)
{
    if (error == cudaSuccess) return;
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    std::exit(1);
}

#endif
