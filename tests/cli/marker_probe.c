/* Stands in for a probe, and says that it was loaded. */
#include <stdio.h>

__attribute__((constructor)) static void announce(void)
{
    fputs("the marker probe was loaded\n", stderr);
}
