/* KNN growth: each example is concatenated to its class's matrix, so the bytes rise while the count
 * stays level. That much is the point of a KNN. But each example's embedding leaks beside it. */
#include <stdio.h>

#include "ops/ops.h"

enum { CLASSES = 3, FEATURES = 1000, EXAMPLES = 300, QUERIES = 30 };

/* Stands for an image model: the class's own direction, under noise. */
static tidy_tensor embed(tidy_device gpu, int label, int sample)
{
    TIDY_SCOPE("embed");
    tidy_tensor direction = op_random(gpu, (uint32_t)label, SHAPE(1, FEATURES));
    tidy_tensor noise = op_random(gpu, (uint32_t)(CLASSES + sample), SHAPE(1, FEATURES));
    return tidy_escape(op_blend(direction, noise, 2));
}

static void add_example(tidy_tensor *matrix, tidy_tensor embedding)
{
    tidy_tensor longer = op_concat(*matrix, embedding, 0);
    tidy_dispose(*matrix);
    *matrix = longer;
}

static int classify(tidy_device gpu, const tidy_tensor *matrices, int label, int sample)
{
    TIDY_SCOPE("classify");
    tidy_tensor query = embed(gpu, label, sample);
    int nearest = -1;
    float best = -1;
    for (int i = 0; i < CLASSES; i++) {
        float similarity = op_max(op_matmul(matrices[i], query));
        if (similarity > best) {
            best = similarity;
            nearest = i;
        }
    }
    return nearest;
}

int main(void)
{
    tidy_device gpu = tidy_device_simulated("gpu", 16 * MIB, 0);
#ifdef FIXED
    tidy_expect_growth("^add_example$", 4 * MIB, 0);
#endif
    tidy_tensor matrices[CLASSES];
    for (int i = 0; i < CLASSES; i++) matrices[i] = op_zeros(gpu, SHAPE(0, FEATURES));

    for (int i = 0; i < EXAMPLES; i++) {
        tidy_tensor embedding = embed(gpu, i % CLASSES, i);
        add_example(&matrices[i % CLASSES], embedding);
        if (tidy_last_status() != TIDY_OK) return op_failure();
#ifdef FIXED
        tidy_dispose(embedding);
#endif
        tidy_step();
    }

    int right = 0;
    for (int i = 0; i < QUERIES; i++)
        right += classify(gpu, matrices, i % CLASSES, EXAMPLES + i) == i % CLASSES;
    printf("%d of %d queries were classified rightly\n", right, QUERIES);
    for (int i = 0; i < CLASSES; i++) tidy_dispose(matrices[i]);
    return 0;
}
