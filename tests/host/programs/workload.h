/* What the programs of tests/host and tests/survival share. Each takes a case and then "leak" or
 * "clean", checks for itself that it was not harmed, and only then prints "unharmed". */
#ifndef HOST_PROGRAMS_WORKLOAD_H
#define HOST_PROGRAMS_WORKLOAD_H

#include <tidyscope/tidyscope.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WORKLOAD_STEPS = 200 };

typedef struct workload_case {
    const char *name;
    void (*run)(void);
} workload_case;

/* Runs the case that the arguments name. The list ends with zeros. */
int workload_main(int argc, char **argv, const workload_case *cases);

/* Whether the last argument is "leak". It works before main too. */
bool workload_leaks(void);

tidy_tensor workload_tensor(void);

/* Steps that each leak one tensor, or none. */
void workload_run(int steps);

/* Reads symbols and writes a file, as a failed assertion or a snapshot does. */
void workload_take_slow_paths(void);

void workload_in_thread(void *(*body)(void *unused), size_t stack_bytes);
void workload_await(int child);

/* A failure shows as the exit status, since the standard streams may be closed. */
__attribute__((noreturn)) void workload_fail(const char *what, int line);

static inline void workload_require(bool holds, const char *what, int line)
{
    if (!holds) workload_fail(what, line);
}
#define REQUIRE(condition) workload_require(condition, #condition, __LINE__)

#ifdef __cplusplus
}
#endif

#endif
