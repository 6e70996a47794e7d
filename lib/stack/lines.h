/* Source locations from DWARF, inlined calls included. */
#ifndef STACK_LINES_H
#define STACK_LINES_H

#include "stack/elfutils.h"
#include "stack/spans.h"
#include "stack/table.h"

typedef struct lines_unit {
    Dwarf_Die die;
    bool indexed;
    span_index functions;
} lines_unit;

/* Filled as it is used. All zero but for `dwarf` is a new one. */
typedef struct lines_index {
    Dwarf *dwarf;
    bool indexed;
    span_index unit_spans;
    ARRAY(lines_unit) units;
    ARRAY(Dwarf_Die) functions;
} lines_index;

typedef ARRAY(stack_location) location_list;

/* Adds the locations of `address`, innermost first, with their texts in `texts`: none if no unit
 * covers it. False when memory ran out. */
bool lines_find(lines_index *index, uint64_t address, intern_pool *texts,
                location_list *out_locations);

void lines_destroy(lines_index *index);

#endif
