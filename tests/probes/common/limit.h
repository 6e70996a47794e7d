/* For programs that run out of memory on purpose. */
#ifndef COMMON_LIMIT_H
#define COMMON_LIMIT_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* From now on, the process can map only this much more. */
static inline void limit_memory(unsigned long more_bytes)
{
    char pages[64];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(pages, sizeof pages, file)) abort();
    fclose(file);
    rlim_t most = strtoul(pages, NULL, 10) * (unsigned long)getpagesize() + more_bytes;
    struct rlimit limit = {most, most};
    if (setrlimit(RLIMIT_AS, &limit) != 0) abort();
}

#endif
