/* A pool of interned texts: equal texts have equal addresses, and last as long as the pool. All
 * zero is an empty one. Not thread-safe. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/array.h"
#include "base/map.h"

typedef struct intern_pool {
    ARRAY(char *) texts;
    map by_hash;
} intern_pool;

/* NULL for NULL, and when memory ran out. */
const char *intern_text(intern_pool *pool, const char *text);

/* NULL if the pool does not hold it. */
const char *intern_find(const intern_pool *pool, const char *text);

void intern_destroy(intern_pool *pool);

#endif
