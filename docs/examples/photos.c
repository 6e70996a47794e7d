/* The demo: finds the brightest of the JPEG files that it is given, and forgets each one. */
#include <stdio.h>

#include "ops/ops.h"

static float brightness(tidy_tensor photo)
{
    TIDY_SCOPE("brightness");
    return op_mean(op_to_batch(photo));
}

int main(int argc, char **argv)
{
    tidy_device gpu = tidy_device_simulated("gpu", 512 * MIB, 0);
    const char *brightest = "none";
    float most = 0;
    for (int i = 1; i < argc; i++) {
#ifdef FIXED
        TIDY_SCOPE("photo");
#endif
        tidy_tensor photo = op_decode_jpeg(gpu, argv[i]);
        float level = brightness(photo);
        if (tidy_last_status() != TIDY_OK) return op_failure();
        if (level > most) {
            most = level;
            brightest = argv[i];
        }
        tidy_step();
    }
    printf("the brightest of %d photos is %s, at %.0f%%\n", argc - 1, brightest, most * 100);
    return 0;
}
