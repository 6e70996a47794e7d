/* For each count on its stdin, a program runs one tiny op that many times, and prints the CPU time
 * of each in nanoseconds. So several programs can take turns, and meet the same noise. */
#ifndef BENCH_PROBES_LOOP_H
#define BENCH_PROBES_LOOP_H

#include <stdio.h>
#include <stdlib.h>

#include "bench/hot/clocks.h"

enum { LOOP_ELEMENTS = 4 };

static inline void loop_serve(void (*op)(void))
{
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long count = strtol(line, NULL, 10);
        double start_ns = cpu_ns();
        for (long i = 0; i < count; i++) op();
        printf("%.1f\n", (cpu_ns() - start_ns) / (double)count);
        fflush(stdout);
    }
}

#endif
