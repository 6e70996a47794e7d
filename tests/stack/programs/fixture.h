/* Between the tests and the modules that they load. */
#ifndef STACK_PROGRAMS_FIXTURE_H
#define STACK_PROGRAMS_FIXTURE_H

#include <stdint.h>

/* Stands for a public function of the library, and returns its caller's stack. */
typedef uint32_t (*capture_function)(void);

typedef uint32_t fixture_function(capture_function capture, unsigned variant);

#define OWN_FRAME __attribute__((noinline))

/* Keeps a call from becoming a jump or merging with another, and a local from vanishing. */
#define KEEP(value) __asm__ volatile("# %1" : : "r"(value), "i"(__LINE__) : "memory")

#endif
