#ifndef SURVIVAL_JUDGE_H
#define SURVIVAL_JUDGE_H

#include "support/support.h"

#define WORKLOAD TEST_SOURCE_ROOT "/tests/host/programs/workload.c"

/* What `tidyscope check` would make of the test's folder "out", without the cost of a process. */
typedef struct judgement {
    int status;
    size_t errors;
    bool observed;
    bool complete;
    bool cut_short;
    uint64_t leaked_tensors;
    int leak_line;
} judgement;

judgement judge_and_clear(void);

/* Runs a program of this folder in the test's own, recording into "out". `variable` may be NULL. */
test_result run_recorded(const char *const *words, const char *options, const char *variable);

size_t count_occurrences(const char *subject, const char *part);

#endif
