#include "gpu/programs/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char slow_fill[] = ".version 7.0\n"
                                ".target sm_52\n"
                                ".address_size 64\n"
                                ".visible .entry _Z4fillPjj(.param .u64 to, .param .u32 value)\n"
                                "{\n"
                                "  .reg .pred %early;\n"
                                "  .reg .u32 %word;\n"
                                "  .reg .u64 %address, %until, %now;\n"
                                "  mov.u64 %until, %clock64;\n"
                                "  add.u64 %until, %until, 10000000;\n"
                                "WAIT:\n"
                                "  mov.u64 %now, %clock64;\n"
                                "  setp.lt.u64 %early, %now, %until;\n"
                                "  @%early bra WAIT;\n"
                                "  ld.param.u64 %address, [to];\n"
                                "  ld.param.u32 %word, [value];\n"
                                "  st.u32 [%address], %word;\n"
                                "  ret;\n"
                                "}\n";

static CUfunction fill;

void fixture_expect(uint64_t actual, uint64_t wanted, const char *words, const char *file, int line)
{
    if (actual == wanted) return;
    fprintf(stderr, "%s:%d: %s is %" PRIu64 ", and not %" PRIu64 "\n", file, line, words, actual,
            wanted);
    exit(1);
}

void fixture_use_card(int card)
{
    CUdevice device = 0;
    CUcontext context = NULL;
    CUmodule module = NULL;
    if (cuInit(0) != CUDA_SUCCESS || cuDeviceGet(&device, card) != CUDA_SUCCESS) {
        fprintf(stderr, "skipped: there is no cuda:%d\n", card);
        exit(EXIT_SKIPPED);
    }
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, slow_fill));
    OK(cuModuleGetFunction(&fill, module, "_Z4fillPjj"));
}

CUstream fixture_stream(void)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

void fixture_fill(CUdeviceptr address, uint32_t value, CUstream stream)
{
    OK(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&address, &value}, NULL));
}
