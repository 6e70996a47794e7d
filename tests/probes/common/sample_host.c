#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "sample.h"

static void call_back(void)
{
    sample_leaf(3);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) sample_missing();
    int result = sample_leaf(21);
    int left = errno;
    printf("result %d, errno %d, dlerror %d\n", result, left, dlerror() != NULL);
    sample_outer(call_back);
    sample_worker();
    sample_leaf(5);
    return 0;
}
