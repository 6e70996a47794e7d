/* Decoded images: a loop decodes a photo, looks for faces in it, and never disposes of the photo.
 * A 4 GB card runs out at the 78th, in the concat. The concat is the victim; the decode is the
 * cause. */
#include <stdio.h>

#include "ops/ops.h"

enum { IMAGES = 100 };

/* The detector takes a square, so a wide photo is padded below. All that this makes is cleaned up.
 */
static float detect_faces(tidy_device gpu, tidy_tensor photo, tidy_tensor filter)
{
    TIDY_SCOPE("detect");
    int64_t height = op_dim(photo, 0);
    int64_t width = op_dim(photo, 1);
    tidy_tensor batch = op_to_batch(photo);
    tidy_tensor padding = op_zeros(gpu, SHAPE(1, width > height ? width - height : 0, width, 3));
    tidy_tensor square = op_concat(batch, padding, 1);
    if (!square.id) return 0;
    tidy_tensor strip = tidy_tensor_view(square, SHAPE(1, 1, width, 3));
    return op_max(op_conv2d(strip, filter));
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: decoded_images PHOTO.jpg...\n", stderr);
        return 2;
    }
    tidy_device gpu = tidy_device_simulated("gpu", 4096 * MIB, 0);
    tidy_tensor filter = op_random(gpu, 1, SHAPE(8, 3, 3, 3));
    for (int i = 0; i < IMAGES; i++) {
        tidy_tensor photo = op_decode_jpeg(gpu, argv[1 + i % (argc - 1)]);
        float score = detect_faces(gpu, photo, filter);
        if (tidy_last_status() != TIDY_OK) return op_failure();
#ifdef FIXED
        tidy_dispose(photo);
#endif
        tidy_step();
        fprintf(stderr, "image %d: score %.3f\n", i + 1, score);
    }
    tidy_dispose(filter);
    return 0;
}
