/* Builds the modules in programs/ with the compiler that TEST_COMPILER names. */
#ifndef STACK_COMPILED_BUILD_H
#define STACK_COMPILED_BUILD_H

#include "support/support.h"

#define PROGRAMS TEST_SOURCE_ROOT "/tests/stack/programs"

/* The compiler sees the source by a relative path. Returns the module's path. */
const char *build_module(const char *name, const char *source, const char *flags);

#endif
