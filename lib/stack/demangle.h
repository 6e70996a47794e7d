#ifndef STACK_DEMANGLE_H
#define STACK_DEMANGLE_H

#include "base/text.h"

/* Adds a symbol as its author wrote it: demangled if it can be, and without a version or the suffix
 * of a compiler's clone. */
void demangle_symbol(text *out, const char *symbol);

#endif
