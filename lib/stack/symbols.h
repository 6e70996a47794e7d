/* Turns frames into functions, files and lines. Slow, and never on the hot path: libdw and the
 * demangler are loaded on first use, privately. Not thread-safe. */
#ifndef STACK_SYMBOLS_H
#define STACK_SYMBOLS_H

#include "stack/table.h"

/* Keeps modules open between calls, for any number of tables. Holds no file descriptor between
 * calls, since a host may close or reuse it. NULL when memory ran out. */
typedef struct symbols symbols;

symbols *symbols_open(void);
void symbols_close(symbols *resolver);

/* These fill in the frames that are not resolved yet, and their modules' `symbols`. A frame whose
 * module is missing or rebuilt stays unresolved. A NULL resolver does nothing. */
void symbols_resolve_stack(symbols *resolver, stack_table *table, uint32_t stack);
void symbols_resolve_all(symbols *resolver, stack_table *table);

#endif
