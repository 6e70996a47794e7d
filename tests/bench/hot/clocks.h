#ifndef BENCH_HOT_CLOCKS_H
#define BENCH_HOT_CLOCKS_H

#include <time.h>

static inline double read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Of all the process's threads. */
static inline double cpu_ns(void)
{
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

#endif
