/* Paging: a pose model needs more than the paging threshold, which was set too low. On every frame
 * buffers are pushed out to the host and fetched back, while the tensor counters stay level. */
#include <inttypes.h>
#include <stdio.h>

#include "ops/ops.h"

enum { FRAMES = 60, LAYERS = 3, CHANNELS = 8 };

#ifdef FIXED
#define PAGING_THRESHOLD (64 * MIB)
#else
#define PAGING_THRESHOLD (MIB / 3)
#endif

static float estimate_pose(tidy_device gpu, uint32_t frame, const tidy_tensor *filters)
{
    TIDY_SCOPE("frame");
    tidy_tensor activation = op_random(gpu, frame, SHAPE(1, 32, 32, CHANNELS));
    for (int i = 0; i < LAYERS; i++) activation = op_conv2d(activation, filters[i]);
    return op_max(activation);
}

int main(void)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_limits limits = {.size = sizeof limits,
                          .capacity_bytes = 1024 * MIB,
                          .paging_threshold_bytes = PAGING_THRESHOLD};
    tidy_device_set_limits(gpu, &limits);

    TIDY_SCOPE("model");
    tidy_tensor filters[LAYERS];
    for (uint32_t i = 0; i < LAYERS; i++)
        filters[i] = op_random(gpu, 100 + i, SHAPE(CHANNELS, 3, 3, CHANNELS));

    for (uint32_t frame = 1; frame <= FRAMES; frame++) {
        float confidence = estimate_pose(gpu, frame, filters);
        if (tidy_last_status() != TIDY_OK) return op_failure();
        tidy_step();
        tidy_memory_info memory = tidy_memory();
        if (frame % 20 == 0)
            printf("frame %" PRIu32 ": confidence %.1f, %" PRIu64 " tensors, %" PRIu64 " moves\n",
                   frame, confidence, memory.tensors, memory.moves);
    }
    return 0;
}
