/* Open addressing with linear probing, at most half full. */
#include "common/table.h"

#include <stdint.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

typedef struct probe_slot {
    const void *key;
    probe_entry *entry; /* NULL in a free slot */
} probe_slot;

static size_t home_of(const probe_table *table, const void *key)
{
    uint64_t hash = (uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15U;
    return (size_t)(hash >> 32) & (table->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static probe_slot *locate(const probe_table *table, const void *key)
{
    size_t at = home_of(table, key);
    while (table->slots[at].entry && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static bool grow(probe_table *table)
{
    probe_table larger = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY,
                          .count = table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].entry) *locate(&larger, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

bool probe_table_add(probe_table *table, probe_entry *entry)
{
    if (table->count >= table->capacity / 2 && !grow(table)) return false;
    probe_slot *slot = locate(table, entry->key);
    if (slot->entry) return false;
    *slot = (probe_slot){entry->key, entry};
    table->count++;
    return true;
}

void *probe_table_find(const probe_table *table, const void *key)
{
    return table->count ? locate(table, key)->entry : NULL;
}

/* Each later slot of the run moves back into the hole, unless its home lies after the hole. */
static void close_hole(probe_table *table, size_t hole)
{
    size_t mask = table->capacity - 1;
    for (size_t at = (hole + 1) & mask; table->slots[at].entry; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at].key)) & mask) < ((at - hole) & mask)) continue;
        table->slots[hole] = table->slots[at];
        hole = at;
    }
    table->slots[hole].entry = NULL;
}

void *probe_table_take(probe_table *table, const void *key)
{
    if (!table->count) return NULL;
    probe_slot *slot = locate(table, key);
    probe_entry *entry = slot->entry;
    if (!entry) return NULL;
    close_hole(table, (size_t)(slot - table->slots));
    table->count--;
    return entry;
}
