/* A driver-API program that knows nothing of tidyscope: `unmodified WHAT [fixed]`. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

#include "gpu/doubles/controls.h"
#include "gpu/programs/fixture.h"

enum { FRAMES = 60 };

static void decode_frame(bool fixed)
{
    CUdeviceptr frame = 0;
    nvtxRangePushA("decode");
    OK(cuMemAlloc(&frame, 4 * MIB)); /* FRAME */
    fixture_fill(frame, 1, NULL);
    nvtxRangePop();
    if (fixed) OK(cuMemFree(frame));
}

static void time_frame(bool fixed)
{
    CUevent start = NULL;
    OK(cuEventCreate(&start, 0)); /* EVENT */
    if (fixed) OK(cuEventDestroy(start));
}

static void exhaust(void)
{
    CUdeviceptr frame = 0;
    while (cuMemAlloc(&frame, 20 * MIB) == CUDA_SUCCESS) continue; /* EXHAUST */
}

static void fault(void)
{
    CUdeviceptr frame = 0;
    OK(cuMemAlloc(&frame, 4));
    fixture_fill(double_fail ? frame : 8, 1, NULL);
    if (double_fail) double_fail("cuCtxSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuCtxSynchronize() != CUDA_SUCCESS); /* FAULT */
    EXPECT(cuMemFree(frame) != CUDA_SUCCESS);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    bool fixed = argc > 2;
    size_t capacity_bytes = 0;
    fixture_use_card(0);
    OK(cuDeviceTotalMem(&capacity_bytes, 0));
    if (strcmp(what, "exhaust") == 0) exhaust();
    if (strcmp(what, "fault") == 0) fault();
    if (strcmp(what, "once") == 0) decode_frame(fixed);
    for (int i = 0; i < FRAMES; i++) {
        if (strcmp(what, "frames") == 0) decode_frame(fixed);
        if (strcmp(what, "events") == 0) time_frame(fixed);
    }
    puts("done");
    (void)cuDevicePrimaryCtxReset(0);
    return 0;
}
