/* The release library's way with a small, plain tensor in a steady loop. It calls nothing, so that
 * a public function needs no frame for it; where anything more is to be done, it does nothing. */
#ifndef ENGINE_QUICK_H
#define ENGINE_QUICK_H

#include "engine/frame.h"
#include "engine/shape.h"
#include "ledger/birth.h"
#include "ledger/death.h"

/* For the function that a quick way falls back on. */
#if LEDGER_KEEPS_EVIDENCE
#define AFTER_QUICK HOT
#else
#define AFTER_QUICK __attribute__((noinline)) static
#endif

/* The handle, or 0. A device whose tab is open has no limit. */
HOT uint64_t quick_new(tidy_device device_handle, tidy_dtype dtype, int rank, const int64_t *dims)
{
    thread_state *self = LEDGER_KEEPS_EVIDENCE ? NULL : thread_self;
    ledger_birth birth = {.layout = {0, dtype, rank, dims}, .place = &device_host};
    slot_dims packed;
    if (UNLIKELY(!self)) return 0;
    task *work = self->current;
    if (UNLIKELY(device_handle.id != DEVICE_HOST || LOAD(birth.place->allocator) ||
                 !task_is_plain(work, true) ||
                 !shape_measure_plain(dtype, rank, dims, &birth.bytes, &packed) ||
                 !spares_fit(birth.bytes)))
        return 0;
    spares_shelf *shelf = spares_shelf_for(&self->blocks, birth.bytes);
    shard *home = shard_of_thread;
    if (UNLIKELY(shelf->count == 0 || !lock_try(&home->guard))) return 0;
    uint32_t number = home->free_slot;
    if (UNLIKELY(!number || home->unflushed_ticks + 1 >= home->tick_quota ||
                 !tab_add(&home->recent, DEVICE_HOST, birth.bytes))) {
        lock_drop(&home->guard);
        return 0;
    }
    slot *record = shard_slot(number);
    KEEP_IN_REGISTER(record);
    home->free_slot = record->next;
    record->dims = packed;
    birth.data = shelf->blocks[--shelf->count];
    birth.owner.whole = work->owner.whole;
    uint64_t handle = birth_fill(home, record, number, &birth, true, number);
    home->unflushed_ticks++;
    lock_drop(&home->guard);
    task_list(work, true, (task_entry){handle, 0});
    return handle;
}

/* Disposes of the newest tensor that the innermost scope lists. */
HOT bool quick_sweep_last(thread_state *self, task *work)
{
    uint64_t handle = array_last(&work->owned)->handle;
    slot *chunk = shard_chunk_of(handle_slot(handle));
    if (UNLIKELY(!chunk)) return false;
    shard *home = shard_home(handle_slot(handle));
    slot *record = &chunk[handle_slot(handle) % SHARD_CHUNK_SLOTS];
    KEEP_IN_REGISTER(record);
    if (UNLIKELY(!lock_try(&home->guard))) return false;
    bool quick = LIKELY(LOAD(record->tag) == handle_live_tag(handle)) &&
                 LIKELY(record->owner.whole == work->owner.whole) &&
                 death_is_plain(record, handle, 0) && spares_fit(record->bytes);
    spares_shelf *shelf = quick ? spares_shelf_for(&self->blocks, record->bytes) : NULL;
    if (UNLIKELY(!quick || shelf->count == SPARES_EACH ||
                 !tab_remove(&home->recent, record->device, record->bytes))) {
        lock_drop(&home->guard);
        return false;
    }
    shelf->blocks[shelf->count++] = record->data;
    death_mark(home, record, handle, 0);
    shard_free_slot(home, record, handle_slot(handle));
    lock_drop(&home->guard);
    work->owned.count--;
    return true;
}

/* For a scope with no results. Where this is false, it may have disposed of some of its tensors. */
HOT bool quick_end_scope(uint64_t handle)
{
    task *work = LEDGER_KEEPS_EVIDENCE ? NULL : frame_on_top(FRAME_SCOPE, handle);
    if (UNLIKELY(!work)) return false;
    const frame *open = array_last(&work->frames);
    if (UNLIKELY(open->budget)) return false;
    while (work->owned.count > open->first)
        if (UNLIKELY(!quick_sweep_last(thread_self, work))) return false;
    work->frames.count--;
    task_set_owner(work, (slot_owner){.whole = open->outer_owner.whole});
    return true;
}

#endif
