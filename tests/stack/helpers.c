#include "stack/helpers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stack/symbols.h"

OWN_FRAME uint32_t fixture_capture(void)
{
    return stack_capture(__builtin_frame_address(0));
}

fixture_function *fixture_entry(void *module)
{
    void *address = module ? dlsym(module, "enter") : NULL;
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    fixture_function *function = NULL;
    memcpy((void *)&function, (void *)&address, sizeof address);
    return function;
}

const stack_table *fixture_resolve(uint32_t id)
{
    static stack_table table;
    static symbols *resolver;
    if (!resolver) resolver = symbols_open();
    stack_table_destroy(&table);
    symbols_resolve_stack(resolver, &table, stack_export(id, &table));
    return &table;
}

stack_location fixture_location(const stack_table *table, int position)
{
    for (stack_cursor at = stack_walk(table, 1); stack_next(&at);)
        if (at.position == position) return at.location;
    return (stack_location){0};
}

int fixture_open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++) count += fcntl(fd, F_GETFD) >= 0;
    return count;
}
