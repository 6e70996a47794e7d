/* A gauge is one shard's share of a device's counters, under that shard's lock. */
#ifndef LEDGER_GAUGE_H
#define LEDGER_GAUGE_H

#include "ledger/clock.h"
#include "ledger/device.h"

enum { GAUGE_BATCH_BYTES = 1 << 20 };

/* Highs and moves are since the last settling. */
typedef struct gauge {
    uint64_t tensors;
    uint64_t buffers;
    uint64_t unpublished_bytes; /* may be negative */
    uint64_t published_bytes;
    uint64_t high_tensors;
    uint64_t high_bytes; /* of the whole device, as far as this shard could see */
    uint64_t moves;
    uint64_t moved_bytes;
} gauge;

static inline void gauge_publish(gauge *share, device *place)
{
    FETCH_ADD(place->published_bytes, share->unpublished_bytes);
    share->published_bytes += share->unpublished_bytes;
    share->unpublished_bytes = 0;
}

/* A shard's own thread publishes in batches, and any other at once. True at a new high. */
HOT bool gauge_add_bytes(gauge *share, device *place, uint64_t bytes, bool own_shard)
{
    uint64_t unpublished = share->unpublished_bytes += bytes;
    if (UNLIKELY((int64_t)unpublished > GAUGE_BATCH_BYTES || !own_shard)) {
        gauge_publish(share, place);
        unpublished = 0;
    }
    uint64_t now = LOAD(place->published_bytes) + unpublished;
    if (LIKELY(now <= share->high_bytes)) return false;
    share->high_bytes = now;
    return true;
}

HOT void gauge_remove_bytes(gauge *share, device *place, uint64_t bytes, bool own_shard)
{
    share->unpublished_bytes -= bytes;
    if (UNLIKELY((int64_t)share->unpublished_bytes < -GAUGE_BATCH_BYTES || !own_shard))
        gauge_publish(share, place);
}

#endif
