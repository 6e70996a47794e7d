/* Uses libc10 without libtorch_cpu, so most of what the probe follows is missing. */
#include <stdio.h>

#include "torch/api.h"

int main(void)
{
    for (int i = 0; i < 100; i++) C10_FREE_CPU(C10_ALLOC_CPU(64));
    puts("done");
    return 0;
}
