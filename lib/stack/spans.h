/* Finds which of many address ranges, which may overlap, holds an address. All zero is empty. */
#ifndef STACK_SPANS_H
#define STACK_SPANS_H

#include <stdint.h>

#include "base/array.h"

typedef struct span {
    uint64_t low;
    uint64_t high;
    uint64_t reach; /* the highest end of this span and those before it */
    uint64_t value;
} span;

typedef ARRAY(span) span_index;

/* False when memory ran out. Linkers move discarded code to address 0 or 1, so that is ignored. */
bool spans_add(span_index *index, uint64_t low, uint64_t high, uint64_t value);

/* Between the last addition and the first search. */
void spans_sort(span_index *index);

/* Of the spans that hold `address`, the one that starts last and then has the least value; or NULL.
 */
const span *spans_find(const span_index *index, uint64_t address);

#endif
