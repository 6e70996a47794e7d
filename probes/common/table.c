#include "common/table.h"

#include <search.h>
#include <stddef.h>
#include <stdint.h>

static int compare_entries(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const probe_entry *)left)->key;
    uintptr_t b = (uintptr_t)((const probe_entry *)right)->key;
    return (a > b) - (a < b);
}

bool probe_table_add(probe_table *table, probe_entry *entry)
{
    void *const *node = tsearch(entry, &table->root, compare_entries);
    return node && *node == entry;
}

void *probe_table_find(const probe_table *table, const void *key)
{
    void *const *node = tfind(&(probe_entry){key}, &table->root, compare_entries);
    return node ? *node : NULL;
}

void *probe_table_take(probe_table *table, const void *key)
{
    void *entry = probe_table_find(table, key);
    if (entry) tdelete(entry, &table->root, compare_entries);
    return entry;
}
