/* Built by the test of an installation, with nothing but what pkg-config says. */
#include <stdio.h>
#include <tidyscope/tidyscope.h>

int main(int argc, char **argv)
{
    (void)argv;
    const int64_t dims[] = {16, 16};
    for (int i = 0; i < 100; i++) {
        tidy_tensor tensor = tidy_tensor_new(tidy_device_host(), TIDY_F32, 2, dims); /* LEAK */
        if (argc > 1) tidy_dispose(tensor);
    }
    puts(tidy_version());
    return 0;
}
