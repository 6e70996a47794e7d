/* Leaks one tensor, unless its first argument is "fixed". A second is its exit status. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

int main(int argc, char **argv)
{
    const int64_t dims[] = {16, 16};
    tidy_tensor input = tidy_tensor_new(tidy_device_host(), TIDY_F32, 2, dims); /* LEAK */
    if (argc > 1 && strcmp(argv[1], "fixed") == 0) tidy_dispose(input);
    puts("predicted");
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
