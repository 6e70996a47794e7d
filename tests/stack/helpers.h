#ifndef STACK_HELPERS_H
#define STACK_HELPERS_H

#include "programs/fixture.h"
#include "stack/capture.h"

uint32_t fixture_capture(void);

/* The `enter` of a module that dlopen gave. Exits if there is none. */
fixture_function *fixture_entry(void *module);

/* A stack with its symbols, as the only one of a table that lasts until the next call. */
const stack_table *fixture_resolve(uint32_t id);

/* The location at `position` of that stack, or an empty one. */
stack_location fixture_location(const stack_table *table, int position);

int fixture_open_descriptors(void);

#endif
