/* Changes a shard's share of a device, and the device's exact counters if it has a limit. All of
 * this needs the shard's lock. */
#ifndef LEDGER_SHARE_H
#define LEDGER_SHARE_H

#include "ledger/shard.h"

/* Call it before the shard's first tensor on a device. False when memory ran out. */
static inline bool share_prepare(shard *home, const device *place)
{
    return LIKELY(array_reserve(&home->gauges, (size_t)place->number + 1));
}

/* The gauge, up to date. */
static inline gauge *share_gauge(shard *home, const device *place)
{
    tab_close(&home->recent, home->gauges.items);
    return &home->gauges.items[place->number];
}

/* `change` may be negative. This one leaves the exact counters to the caller. */
void share_change_bytes(shard *home, device *place, uint64_t change);

/* A tensor, and its buffer of `bytes` if it `holds` one. If it was `admitted`, the exact counters
 * have it already. */
void share_add(shard *home, device *place, bool holds, uint64_t bytes, bool admitted);

/* A tensor, the buffer that this slot holds, or both. */
void share_remove(shard *home, const slot *buffer, bool tensor, bool whole_buffer);

#endif
