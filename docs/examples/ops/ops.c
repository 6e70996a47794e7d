#include "ops.h"

#include <math.h>
#include <stdio.h>

/* The engine is never blamed: a report names the line that called it. */
__attribute__((constructor)) static void skip_the_engine(void)
{
    tidy_blame_skip("examples/ops/");
}

typedef struct operand {
    tidy_tensor_info info;
    int64_t elements;
    int64_t computed; /* 0 for a null tensor, and in a dry run */
    float *values;
} operand;

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static operand open_tensor(tidy_tensor tensor)
{
    operand opened = {0};
    if (!tensor.id || tidy_tensor_describe(tensor, &opened.info) != TIDY_OK) return opened;
    opened.elements = (int64_t)(opened.info.bytes / sizeof(float));
    if (tidy_dry_run_active()) return opened;
    opened.values = tidy_tensor_data(tensor);
    if (!opened.values) return opened;
    opened.computed = smaller(opened.elements, OP_COMPUTED_ELEMENTS);
    /* Reading it has brought it back, if it was paged out. */
    tidy_tensor_describe(tensor, &opened.info);
    return opened;
}

static float element(const operand *input, int64_t index)
{
    return input->values && index < input->computed ? input->values[index] : 0;
}

static operand new_floats(tidy_device device, int rank, const int64_t *dims)
{
    return open_tensor(tidy_tensor_new(device, TIDY_F32, rank, dims));
}

static tidy_tensor finish(tidy_kernel kernel, const operand *output)
{
    tidy_kernel_end(kernel, &output->info.tensor, 1);
    return output->info.tensor;
}

tidy_tensor op_to_batch(tidy_tensor image)
{
    if (!image.id) return image;
    tidy_kernel kernel = tidy_kernel_begin("Cast");
    operand in = open_tensor(image);
    const int32_t *pixels = (const void *)in.values;
    operand out = new_floats(in.info.device, SHAPE(1, in.info.dims[0], in.info.dims[1], 3));
    for (int64_t i = 0; i < smaller(in.computed, out.computed); i++)
        out.values[i] = (float)pixels[i] / 255;
    return finish(kernel, &out);
}

tidy_tensor op_zeros(tidy_device device, int rank, const int64_t *dims)
{
    tidy_kernel kernel = tidy_kernel_begin("Fill");
    operand out = new_floats(device, rank, dims);
    for (int64_t i = 0; i < out.computed; i++) out.values[i] = 0;
    return finish(kernel, &out);
}

tidy_tensor op_random(tidy_device device, uint32_t seed, int rank, const int64_t *dims)
{
    tidy_kernel kernel = tidy_kernel_begin("RandomUniform");
    operand out = new_floats(device, rank, dims);
    for (int64_t i = 0; i < out.computed; i++) {
        seed = (seed ^ seed >> 15) * 1664525 + 1013904223;
        out.values[i] = (float)(seed >> 8) / (1 << 23) - 1;
    }
    return finish(kernel, &out);
}

tidy_tensor op_concat(tidy_tensor a, tidy_tensor b, int axis)
{
    if (!a.id || !b.id) return (tidy_tensor){0};
    tidy_kernel kernel = tidy_kernel_begin("Concat");
    operand head = open_tensor(a);
    operand tail = open_tensor(b);
    head.info.dims[axis] += tail.info.dims[axis];
    operand out = new_floats(head.info.device, head.info.rank, head.info.dims);
    for (int64_t i = 0; i < out.computed; i++)
        out.values[i] = i < head.elements ? element(&head, i) : element(&tail, i - head.elements);
    return finish(kernel, &out);
}

/* Each row of `a` times each row of `b`, for the rows of `a` that were computed. */
static void multiply(const operand *a, const operand *b, int64_t length, const operand *out)
{
    int64_t columns = length ? b->elements / length : 0;
    for (int64_t i = 0; columns && i < out->computed; i++) {
        int64_t row = i / columns * length;
        int64_t column = i % columns * length;
        int64_t known = smaller(length, smaller(a->computed - row, b->computed - column));
        float sum = 0;
        for (int64_t k = 0; k < known; k++) sum += a->values[row + k] * b->values[column + k];
        out->values[i] = sum;
    }
}

tidy_tensor op_matmul(tidy_tensor a, tidy_tensor b)
{
    if (!a.id || !b.id) return (tidy_tensor){0};
    tidy_kernel kernel = tidy_kernel_begin("MatMul");
    operand left = open_tensor(a);
    operand right = open_tensor(b);
    operand out = new_floats(left.info.device, SHAPE(left.info.dims[0], right.info.dims[0]));
    multiply(&left, &right, left.info.dims[1], &out);
    return finish(kernel, &out);
}

/* im2col: one row for each pixel, holding its 3x3 neighbourhood. */
static void unfold(const operand *in, const operand *patches)
{
    int64_t height = in->info.dims[1];
    int64_t width = in->info.dims[2];
    int64_t depth = in->info.dims[3];
    for (int64_t at = 0, tap = 0; at < patches->computed; tap++) {
        int64_t y = tap / 9 / width + tap % 9 / 3 - 1;
        int64_t x = tap / 9 % width + tap % 3 - 1;
        bool inside = y >= 0 && y < height && x >= 0 && x < width;
        for (int64_t c = 0; c < depth && at < patches->computed; c++)
            patches->values[at++] = inside ? element(in, (y * width + x) * depth + c) : 0;
    }
}

tidy_tensor op_conv2d(tidy_tensor input, tidy_tensor filter)
{
    if (!input.id || !filter.id) return (tidy_tensor){0};
    tidy_kernel kernel = tidy_kernel_begin("Conv2D");
    operand weights = open_tensor(filter);
    operand in = open_tensor(input);
    const int64_t *dims = in.info.dims;

    /* As in WebGL, the workspace is a square texture. */
    int64_t side = (int64_t)ceil(sqrt((double)in.elements * 9));
    operand patches = new_floats(in.info.device, SHAPE(side, side));
    if (!patches.info.tensor.id) return finish(kernel, &patches);
    unfold(&in, &patches);

    operand out = new_floats(in.info.device, SHAPE(1, dims[1], dims[2], weights.info.dims[0]));
    multiply(&patches, &weights, 9 * dims[3], &out);
    for (int64_t i = 0; i < out.computed; i++) out.values[i] = fmaxf(out.values[i], 0);
    tidy_dispose(patches.info.tensor);
    return finish(kernel, &out);
}

tidy_tensor op_blend(tidy_tensor a, tidy_tensor b, float weight)
{
    if (!a.id || !b.id) return (tidy_tensor){0};
    tidy_kernel kernel = tidy_kernel_begin("Blend");
    operand base = open_tensor(a);
    operand added = open_tensor(b);
    operand out = new_floats(base.info.device, base.info.rank, base.info.dims);
    float squares = 0;
    for (int64_t i = 0; i < out.computed; i++) {
        out.values[i] = element(&base, i) + weight * element(&added, i);
        squares += out.values[i] * out.values[i];
    }
    for (int64_t i = 0; squares > 0 && i < out.computed; i++) out.values[i] /= sqrtf(squares);
    return finish(kernel, &out);
}

float op_mean(tidy_tensor input)
{
    operand in = open_tensor(input);
    double sum = 0;
    for (int64_t i = 0; i < in.computed; i++) sum += in.values[i];
    return in.computed ? (float)(sum / (double)in.computed) : NAN;
}

float op_max(tidy_tensor input)
{
    operand in = open_tensor(input);
    float most = NAN;
    for (int64_t i = 0; i < in.computed; i++) most = fmaxf(most, in.values[i]);
    return most;
}

int64_t op_dim(tidy_tensor input, int axis)
{
    tidy_tensor_info info;
    return input.id && tidy_tensor_describe(input, &info) == TIDY_OK ? info.dims[axis] : 0;
}

int op_failure(void)
{
    fprintf(stderr, "failed: %s\n", tidy_last_error());
    return 1;
}
