/* The program that the command is tried on. Each argument is something to do, in order. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

enum { STEPS = 100 };

static tidy_tensor make_photo(void)
{
    static const int64_t dims[] = {64, 64, 3};
    static tidy_device gpu;
    if (!gpu.id) gpu = tidy_device_simulated("gpu", 16 << 20, 0);
    return tidy_tensor_new(gpu, TIDY_I32, 3, dims); /* WRAPPER */
}

static void serve(bool tidy)
{
    for (int step = 0; step < STEPS; step++) {
        tidy_tensor photo = make_photo(); /* LEAK */
        if (tidy) tidy_dispose(photo);
        tidy_step();
    }
}

static void dispose_twice(void)
{
    tidy_tensor photo = make_photo();
    tidy_dispose(photo);
    tidy_dispose(photo);
}

static bool perform(const char *action)
{
    if (strcmp(action, "leak") == 0) serve(false);
    else if (strcmp(action, "clean") == 0) serve(true);
    else if (strcmp(action, "weights") == 0) make_photo();
    else if (strcmp(action, "misuse") == 0) dispose_twice();
    else if (strcmp(action, "blind") == 0) tidy_probe_report("toy", TIDY_COVERAGE_PARTIAL, "v9");
    else if (strcmp(action, "die") == 0) raise(SIGKILL);
    else return false;
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!perform(argv[i])) return 7;
    return 0;
}
