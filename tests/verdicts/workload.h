/* A program made from a seed: some healthy habits, and in half of them one leak. */
#ifndef VERDICTS_WORKLOAD_H
#define VERDICTS_WORKLOAD_H

#include <stdio.h>

#include "actors.h"

enum { WORKLOAD_MAX_HABITS = 7, WORKLOAD_MAX_THREADS = 4 };

typedef struct workload {
    uint64_t seed;
    int iterations;
    int threads;
    int leaking_thread; /* -1 for all of them */
    bool marks_steps;
    bool frees_at_exit;
    int epilogue; /* tensors that are made after the loop */
    const habit *leak;
    const habit *cast[WORKLOAD_MAX_HABITS];
    size_t cast_count;
} workload;

workload workload_plan(uint64_t seed);
void workload_run(const workload *plan);
void workload_print(const workload *plan, FILE *stream);

#endif
