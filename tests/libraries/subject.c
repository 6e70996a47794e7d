/* Linked with each of the three libraries. With an argument, it is the fixed twin. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

static const int64_t dims[] = {16, 16};
static tidy_tensor global;

/* Names that the library uses inside, which must not collide with a program's. */
int monitor;
int text_add;

__attribute__((constructor)) static void make_global(void)
{
    global = tidy_tensor_new(tidy_device_host(), TIDY_F32, 2, dims);
}

__attribute__((destructor)) static void dispose_of_global(void)
{
    tidy_dispose(global);
}

int main(int argc, char **argv)
{
    bool fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    for (int i = 0; i < 100; i++) {
        tidy_tensor tensor = tidy_tensor_new(tidy_device_host(), TIDY_F32, 2, dims); /* LEAK */
        if (fixed) tidy_dispose(tensor);
        TIDY_SCOPE("temporaries");
        tidy_tensor_new(tidy_device_host(), TIDY_F32, 2, dims);
    }
    printf("%" PRIu64 " tensors\n", tidy_memory().tensors);
    return monitor + text_add;
}
