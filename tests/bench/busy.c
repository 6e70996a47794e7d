/* A program with as many sites as its argument says, each some 30 frames deep and busy in every
 * step. One site in fifty leaks. */
#include <stdlib.h>
#include <tidyscope/tidyscope.h>

enum { STEPS = 200, DEPTH = 24, LEAKY_ONE_IN = 50, KERNELS = 40 };

typedef struct visit {
    int site;
    int step;
} visit;

typedef void layer(visit at, int depth);
static layer *next_layer(visit at, int depth);

static void work(visit at)
{
    char name[] = {'O', 'p', (char)('A' + at.site % KERNELS), '\0'};
    int64_t dims[] = {1 + at.site % 7, 100 + (at.site * 31 + at.step * 17) % 400};
    tidy_kernel kernel = tidy_kernel_begin(name);
    tidy_tensor made = tidy_tensor_new(tidy_device_host(), TIDY_U8, 2, dims);
    tidy_kernel_end(kernel, &made, 1);
    if (at.site % LEAKY_ONE_IN) tidy_dispose(made);
}

#define LAYER(name)                                                                                \
    static void name(visit at, int depth)                                                          \
    {                                                                                              \
        if (depth < DEPTH) next_layer(at, depth)(at, depth + 1);                                   \
        else work(at);                                                                             \
    }
LAYER(attention)
LAYER(convolution)
LAYER(normalization)
LAYER(projection)

/* The digits of a site's number choose its stack. */
static layer *next_layer(visit at, int depth)
{
    static layer *const layers[] = {attention, convolution, normalization, projection};
    return layers[at.site >> depth % 8 * 2 & 3];
}

int main(int argc, char **argv)
{
    long sites = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (int step = 0; step < STEPS; step++) {
        for (int site = 0; site < sites; site++) attention((visit){site, step}, 0);
        tidy_step();
    }
    return 0;
}
