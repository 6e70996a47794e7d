/* A hash map from 64-bit keys to 64-bit values other than 0. All zero is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct map_entry {
    uint64_t key;
    uint64_t value; /* 0 marks a free entry */
} map_entry;

typedef struct map {
    map_entry *entries;
    uint32_t count;
    uint32_t capacity;
    uint32_t limit; /* on the count, before it grows */
} map;

static inline uint64_t hash_mix(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15U;
    return (value ^ value >> 32) * 0xd6e8feb86659fd93U;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);
uint64_t hash_text(uint64_t seed, const char *string); /* which may be NULL */

static inline uint32_t map_home(const map *table, uint64_t key)
{
    return (uint32_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32) * table->capacity >> 32);
}

/* The key's entry, or the free one where it would go. The map must have capacity. */
static inline map_entry *map_locate(const map *table, uint64_t key)
{
    uint32_t at = map_home(table, key);
    while (__builtin_expect(table->entries[at].key != key && table->entries[at].value, 0))
        at = at + 1 == table->capacity ? 0 : at + 1;
    return &table->entries[at];
}

/* 0 if the key is absent. */
static inline uint64_t map_get(const map *table, uint64_t key)
{
    return __builtin_expect(table->capacity != 0, 1) ? map_locate(table, key)->value : 0;
}

/* Makes sure that one more key can be added. False when memory ran out. */
__attribute__((cold)) bool map_grow(map *table);

static inline bool map_reserve(map *table)
{
    return table->count < table->limit || map_grow(table);
}

/* For a free entry that map_locate gave after map_reserve. */
static inline void map_fill(map *table, map_entry *entry, uint64_t key, uint64_t value)
{
    *entry = (map_entry){key, value};
    table->count++;
}

/* False when memory ran out. `out_old`, which may be NULL, gets the value that was replaced. */
bool map_put(map *table, uint64_t key, uint64_t value, uint64_t *out_old);

void map_close_hole(map *table, uint32_t hole);

/* Vacating an entry of a full map moves the ones after it. This fetches them while other work goes
 * on; an address past the map's end does no harm. */
static inline void map_prefetch_run(const map_entry *entry)
{
    __builtin_prefetch((const void *)((uintptr_t)entry + 64));
    __builtin_prefetch((const void *)((uintptr_t)entry + 128));
}

/* For an entry in use that map_locate gave. */
static inline void map_vacate(map *table, map_entry *entry)
{
    table->count--;
    if (__builtin_expect(entry + 1 < table->entries + table->capacity && !entry[1].value, 1))
        entry->value = 0;
    else map_close_hole(table, (uint32_t)(entry - table->entries));
}

/* Returns the value that was removed, or 0. */
static inline uint64_t map_remove(map *table, uint64_t key)
{
    map_entry *entry = table->capacity ? map_locate(table, key) : NULL;
    uint64_t value = entry ? entry->value : 0;
    if (value) map_vacate(table, entry);
    return value;
}

void map_destroy(map *table);

#endif
