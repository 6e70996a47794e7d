/* What a probe remembers about an engine's objects, by address. The caller does the locking. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* The first member of whatever is stored. The table never owns it. */
typedef struct probe_entry {
    const void *key;
} probe_entry;

/* All zero is empty. */
typedef struct probe_table {
    struct probe_slot *slots;
    size_t capacity;
    size_t count;
} probe_table;

/* False if the key is taken, or memory ran out. */
bool probe_table_add(probe_table *table, probe_entry *entry);

/* Both give NULL for an unknown key. */
void *probe_table_find(const probe_table *table, const void *key);
void *probe_table_take(probe_table *table, const void *key);

#endif
