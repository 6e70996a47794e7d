#include "support/stacks.h"

#include <criterion/criterion.h>

enum { MOST_FRAMES = 64 };

static uint32_t add_native_frame(stack_table *table, const test_frame *frame,
                                 const stack_location *locations, uint32_t count)
{
    uint32_t module = stack_table_add_module(table, frame->module, "", frame->program);
    cr_assert_neq(module, 0);
    stack_symbols *symbols = &table->modules.items[module - 1].symbols;
    if (!*symbols) *symbols = frame->file ? STACK_SYMBOLS_LINES : STACK_SYMBOLS_NAMES;
    uint32_t number = stack_table_add_frame(table, module, 0x1000 + 0x10 * table->frames.count);
    cr_assert(number &&
              stack_table_set_locations(table, number, locations, frame->function ? count : 0));
    return number;
}

uint32_t test_stack_of(stack_table *table, const test_frame *frames, size_t count)
{
    uint32_t numbers[MOST_FRAMES] = {0};
    stack_location locations[MOST_FRAMES];
    uint32_t depth = 0;
    uint32_t located = 0;
    cr_assert_leq(count, MOST_FRAMES);
    for (const test_frame *frame = frames; frame < frames + count; frame++) {
        locations[located++] = (stack_location){frame->function, frame->file, frame->line, 0};
        if (frame->inlined) continue;
        numbers[depth++] = frame->module
                               ? add_native_frame(table, frame, locations, located)
                               : stack_table_add_foreign_frame(table, locations, frame->library);
        located = 0;
    }
    return stack_table_add_stack(table, numbers, depth, false);
}
