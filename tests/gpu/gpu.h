/* Runs programs on the doubles of the driver and CUPTI. */
#ifndef GPU_GPU_H
#define GPU_GPU_H

#include "support/support.h"

#define PROGRAM(name) PROGRAM_DIR "/" name
#define SOURCE(name) TEST_SOURCE_ROOT "/tests/gpu/programs/" name

/* More of the environment may follow. */
#define ON_DOUBLES "LD_LIBRARY_PATH=" DOUBLE_DIR ":" LIBRARY_DIR
#define on_doubles(...)                                                                            \
    ((test_command){.words = WORDS(__VA_ARGS__), .environment = WORDS(ON_DOUBLES)})
#define record_on_doubles(...) test_record_with(NULL, on_doubles(__VA_ARGS__))

/* Visits the scenarios of a program, and returns how many there were. */
static inline size_t each_scenario(const char *program, void (*visit)(const char *name))
{
    char *rest = test_hold(strdup(test_execute(on_doubles(program)).out));
    size_t count = 0;
    for (const char *name; (name = strsep(&rest, "\n")) && *name; count++) visit(name);
    return count;
}

static inline bool starts_with(const char *subject, const char *start)
{
    return strncmp(subject, start, strlen(start)) == 0;
}

#endif
