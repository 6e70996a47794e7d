/* A tab stands in for a shard's gauges while tensors that hold their own buffers come and go on one
 * device, below every high and within the batch. It only counts down the room that is left. Close
 * it before any use of the gauges. All of this needs the shard's lock. */
#ifndef LEDGER_TAB_H
#define LEDGER_TAB_H

#include "ledger/gauge.h"

typedef struct tab {
    uint64_t tensors_room;
    uint64_t bytes_room;
    uint64_t most_bytes_room; /* with more, so much has been freed that it is to be published */
    uint16_t device;          /* DEVICE_ALL while it is closed */
    uint64_t first_tensors_room;
    uint64_t first_bytes_room;
} tab;

/* `gauges` are the shard's. The tab stays closed for a device with a limit, or with no room. */
void tab_open(tab *closed, const gauge *gauges, const device *place);
void tab_settle(tab *open, gauge *gauges);

static inline void tab_close(tab *any, gauge *gauges)
{
    if (any->device != DEVICE_ALL) tab_settle(any, gauges);
}

/* These two are false, with nothing counted, if the gauges are needed. */
HOT bool tab_add(tab *any, uint16_t place, uint64_t bytes)
{
    if (UNLIKELY(any->device != place || any->tensors_room == 0 || bytes > any->bytes_room))
        return false;
    any->tensors_room--;
    any->bytes_room -= bytes;
    return true;
}

HOT bool tab_remove(tab *any, uint16_t place, uint64_t bytes)
{
    if (UNLIKELY(any->device != place || any->bytes_room + bytes > any->most_bytes_room))
        return false;
    any->tensors_room++;
    any->bytes_room += bytes;
    return true;
}

#endif
