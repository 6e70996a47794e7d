#include "base/array.h"

#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + 2;
    if (grown < wanted) grown = wanted;
    char *block = NULL;
    memcpy((void *)&block, items, sizeof block);
    block = mem_resize(block, grown, item_size);
    if (!block) return false;
    memset(block + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(items, (void *)&block, sizeof block);
    *capacity = grown;
    return true;
}
