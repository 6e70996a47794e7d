#include "base/intern.h"

#include <string.h>

/* Texts whose hashes collide take the following keys. `out_key` gets the first free one. */
static const char *search(const intern_pool *pool, const char *text, uint64_t *out_key)
{
    for (*out_key = hash_bytes(0, text, strlen(text));; ++*out_key) {
        uint64_t number = map_get(&pool->by_hash, *out_key);
        if (!number) return NULL;
        if (strcmp(pool->texts.items[number - 1], text) == 0) return pool->texts.items[number - 1];
    }
}

const char *intern_find(const intern_pool *pool, const char *text)
{
    uint64_t key = 0;
    return text ? search(pool, text, &key) : NULL;
}

const char *intern_text(intern_pool *pool, const char *text)
{
    if (!text) return NULL;
    uint64_t key = 0;
    const char *known = search(pool, text, &key);
    if (known) return known;
    char *copy = mem_copy_text(text);
    if (!copy || !array_reserve(&pool->texts, pool->texts.count + 1) ||
        !map_put(&pool->by_hash, key, pool->texts.count + 1, NULL)) {
        mem_free(copy);
        return NULL;
    }
    pool->texts.items[pool->texts.count++] = copy;
    return copy;
}

void intern_destroy(intern_pool *pool)
{
    for (size_t i = 0; i < pool->texts.count; i++) mem_free(pool->texts.items[i]);
    array_destroy(&pool->texts);
    map_destroy(&pool->by_hash);
}
