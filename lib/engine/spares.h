/* In the release library each thread keeps a few small blocks that it has freed, for its next
 * tensors. The full library gives each back at once, so that a sanitizer sees a late use. */
#ifndef ENGINE_SPARES_H
#define ENGINE_SPARES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ledger/build.h"

enum { SPARES_STEP_BYTES = 64, SPARES_SIZES = 8, SPARES_EACH = 15 };

typedef struct spares_shelf {
    size_t count;
    void *blocks[SPARES_EACH];
} spares_shelf;

typedef struct spares {
    spares_shelf shelves[LEDGER_KEEPS_EVIDENCE ? 1 : SPARES_SIZES];
} spares;

static inline bool spares_fit(uint64_t size_bytes)
{
    return !LEDGER_KEEPS_EVIDENCE && size_bytes - 1 < (uint64_t)SPARES_SIZES * SPARES_STEP_BYTES;
}

/* What to allocate, so that the block can serve any size on its shelf. */
static inline uint64_t spares_round(uint64_t size_bytes)
{
    return spares_fit(size_bytes) ? ((size_bytes - 1) | (SPARES_STEP_BYTES - 1)) + 1 : size_bytes;
}

/* For a size that fits. */
HOT spares_shelf *spares_shelf_for(spares *kept, uint64_t size_bytes)
{
    spares_shelf *shelf = &kept->shelves[(size_bytes - 1) / SPARES_STEP_BYTES];
    KEEP_IN_REGISTER(shelf);
    return shelf;
}

HOT bool spares_take(spares *kept, uint64_t size_bytes, void **out_block)
{
    if (!spares_fit(size_bytes)) return false;
    spares_shelf *shelf = spares_shelf_for(kept, size_bytes);
    if (UNLIKELY(shelf->count == 0)) return false;
    *out_block = shelf->blocks[--shelf->count];
    return true;
}

HOT bool spares_keep(spares *kept, uint64_t size_bytes, void *block)
{
    if (!spares_fit(size_bytes)) return false;
    spares_shelf *shelf = spares_shelf_for(kept, size_bytes);
    if (UNLIKELY(shelf->count == SPARES_EACH)) return false;
    shelf->blocks[shelf->count++] = block;
    return true;
}

#endif
