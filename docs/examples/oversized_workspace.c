/* One oversized workspace: a convolution's im2col buffer needs 8689x8689 texels, where the device
 * allows 8192x8192. Nothing leaks. A smaller model works, and --dry-run tells which one will, with
 * no memory and no computing. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ops/ops.h"

#ifdef FIXED
enum { CHANNELS = 16 };
#else
enum { CHANNELS = 32 };
#endif

static tidy_tensor stylize(tidy_device gpu)
{
    TIDY_SCOPE("stylize");
    tidy_tensor image = op_random(gpu, 1, SHAPE(1, 512, 512, 3));
    tidy_tensor encoder = op_random(gpu, 2, SHAPE(CHANNELS, 3, 3, 3));
    tidy_tensor decoder = op_random(gpu, 3, SHAPE(3, 3, 3, CHANNELS));
    tidy_tensor features = op_conv2d(image, encoder);
    tidy_tensor styled = op_conv2d(features, decoder);
    return tidy_escape(styled);
}

static int rehearse(tidy_device gpu)
{
    tidy_dry_run_info plan;
    tidy_dry_run_begin();
    tidy_dispose(stylize(gpu));
    tidy_status status = tidy_dry_run_end(&plan);
    printf("dry run: a peak of %" PRIu64 " MiB, %" PRIu64 " oversized, %" PRIu64 " bytes taken\n",
           plan.peak_bytes / MIB, plan.oversized, tidy_memory().peak_bytes);
    return status == TIDY_OK ? 0 : op_failure();
}

int main(int argc, char **argv)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_limits limits = {
        .size = sizeof limits, .capacity_bytes = 2048 * MIB, .max_dimension = 8192};
    tidy_device_set_limits(gpu, &limits);
    if (argc > 1 && strcmp(argv[1], "--dry-run") == 0) return rehearse(gpu);

    tidy_tensor styled = stylize(gpu);
    if (!styled.id) return op_failure();
    printf("styled: the brightest value is %.1f\n", op_max(styled));
    tidy_dispose(styled);
    return 0;
}
