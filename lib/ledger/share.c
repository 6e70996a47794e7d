#include "ledger/share.h"

HOT void add_bytes(shard *home, device *place, gauge *share, uint64_t bytes)
{
    bool own_shard = home == shard_of_thread;
    gauge *all = &home->gauges.items[DEVICE_ALL];
    (void)gauge_add_bytes(share, place, bytes, own_shard);
    if (gauge_add_bytes(all, &device_all, bytes, own_shard) &&
        all->high_bytes > LOAD(clock_state.due_bytes))
        clock_want_close();
}

HOT void remove_bytes(shard *home, device *place, gauge *share, uint64_t bytes)
{
    bool own_shard = home == shard_of_thread;
    gauge_remove_bytes(share, place, bytes, own_shard);
    gauge_remove_bytes(&home->gauges.items[DEVICE_ALL], &device_all, bytes, own_shard);
}

void share_change_bytes(shard *home, device *place, uint64_t change)
{
    if ((int64_t)change < 0) remove_bytes(home, place, share_gauge(home, place), -change);
    else add_bytes(home, place, share_gauge(home, place), change);
}

void share_add(shard *home, device *place, bool holds, uint64_t bytes, bool admitted)
{
    gauge *share = share_gauge(home, place);
    if (++share->tensors > share->high_tensors) share->high_tensors = share->tensors;
    share->buffers += holds;
    if (holds) add_bytes(home, place, share, bytes);
    if (LIKELY(!LOAD(place->limited)) || admitted) return;
    FETCH_ADD(place->exact_tensors, 1);
    if (holds) FETCH_ADD(place->exact_bytes, bytes);
}

/* A death makes room, so this is where a tab is opened. */
void share_remove(shard *home, const slot *buffer, bool tensor, bool whole_buffer)
{
    device *place = device_known(buffer->device);
    gauge *share = share_gauge(home, place);
    share->tensors -= tensor;
    share->buffers -= whole_buffer;
    if (whole_buffer) remove_bytes(home, place, share, buffer->bytes);
    if (UNLIKELY(LOAD(place->limited))) {
        if (tensor) FETCH_ADD(place->exact_tensors, UINT64_MAX);
        if (whole_buffer) FETCH_ADD(place->exact_bytes, -buffer->bytes);
    } else if (tensor && whole_buffer && home == shard_of_thread) {
        tab_open(&home->recent, home->gauges.items, place);
    }
}
