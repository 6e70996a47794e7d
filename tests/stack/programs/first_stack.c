/* Prints its own stack's depth and the problem, then the stack of a module, if one is named. */
#include <dlfcn.h>
#include <stdio.h>

#include "stack/helpers.h"
#include "stack/symbols.h"

int main(int argc, char **argv)
{
    stack_table table = {0};
    uint32_t id =
        argc > 1 ? fixture_entry(dlopen(argv[1], RTLD_NOW))(fixture_capture, 0) : fixture_capture();
    uint32_t stack = stack_export(id, &table);
    if (!stack) return 1;
    printf("depth %u, truncated %d\n", table.stacks.items[0].depth,
           table.stacks.items[0].truncated);
    if (stack_get_health().problem) puts(stack_get_health().problem);
    symbols *resolver = symbols_open();
    symbols_resolve_stack(resolver, &table, stack);
    for (stack_cursor at = stack_walk(&table, stack); stack_next(&at);)
        printf("in %s\n", at.location.function ? at.location.function : "?");
    printf("libstdc++ %s\n", dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD) ? "seen" : "unseen");
    symbols_close(resolver);
    stack_table_destroy(&table);
    return 0;
}
