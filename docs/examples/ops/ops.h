/* A toy engine for the examples: a few kernels over tensors that tidyscope owns.
 *
 * A kernel that fails, or is given a null tensor, returns a null one, and tidy_last_error() keeps
 * the first reason. In a dry run the kernels only make shapes. */
#ifndef EXAMPLES_OPS_H
#define EXAMPLES_OPS_H

#include <tidyscope/tidyscope.h>

#define MIB (UINT64_C(1) << 20)

/* The rank and dims arguments of a call: op_random(gpu, 7, SHAPE(3, 3)). */
#define SHAPE(...)                                                                                 \
    (int)(sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t)), ((const int64_t[]){__VA_ARGS__})

/* A kernel computes at most this many elements of a tensor. The rest of a larger one is never
 * touched, so a simulated 4 GB card fills up on any laptop. */
enum { OP_COMPUTED_ELEMENTS = 1 << 19 };

/* int32 [height, width, 3]. A file that is no JPEG ends the program, with a message. */
tidy_tensor op_decode_jpeg(tidy_device device, const char *path);

/* Pixels as float32 [1, height, width, 3], from 0 to 1. */
tidy_tensor op_to_batch(tidy_tensor image);

tidy_tensor op_zeros(tidy_device device, int rank, const int64_t *dims);

/* From -1 to 1. Equal seeds give equal values. */
tidy_tensor op_random(tidy_device device, uint32_t seed, int rank, const int64_t *dims);

/* Every dimension before `axis` must be 1. */
tidy_tensor op_concat(tidy_tensor a, tidy_tensor b, int axis);

/* ReLU of a 3x3 convolution: [1, height, width, in] with [out, 3, 3, in]. */
tidy_tensor op_conv2d(tidy_tensor input, tidy_tensor filter);

/* a + weight * b, scaled to length 1. */
tidy_tensor op_blend(tidy_tensor a, tidy_tensor b, float weight);

/* [n, k] times the transpose of [m, k]. */
tidy_tensor op_matmul(tidy_tensor a, tidy_tensor b);

/* These read a float32 tensor back; NAN if it is null. */
float op_mean(tidy_tensor input);
float op_max(tidy_tensor input);

/* 0 for a null tensor. */
int64_t op_dim(tidy_tensor input, int axis);

/* Prints tidy_last_error(), and returns the exit status of a failed program. */
int op_failure(void);

#endif
