/* A birth, inline, so that the engine can make a plain tensor with no call. A plain tensor holds
 * its own buffer, and has nothing in a slot_extra. */
#ifndef LEDGER_BIRTH_H
#define LEDGER_BIRTH_H

#include "ledger/ring.h"
#include "ledger/share.h"
#include "ledger/tensor.h"

/* NULL when memory ran out. */
HOT slot *birth_take_slot(shard *home, const device *place, uint32_t *out_number)
{
    if (UNLIKELY(!share_prepare(home, place))) return NULL;
    uint32_t number = *out_number = home->free_slot;
    if (UNLIKELY(!number)) {
        *out_number = shard_take_fresh_slot(home);
        return *out_number ? shard_slot(*out_number) : NULL;
    }
    slot *record = shard_slot(number);
    home->free_slot = record->next;
    return record;
}

HOT void birth_count_in_site(shard *home, slot *record, const ledger_birth *birth,
                             uint64_t own_bytes)
{
    uint64_t key = shard_site_key(birth->stack, birth->kernel, record->device);
    cell *counts = (cell *)(uintptr_t)map_get(&home->cells_by_site, key);
    if (UNLIKELY(!counts)) counts = shard_add_cell(home, key);
    record->cell = LIKELY(counts) ? counts->number : 0;
    if (UNLIKELY(!counts || birth->flags & SLOT_PIN)) return;
    shard_mark_dirty(home, counts);
    cell_count_birth(counts, own_bytes,
                     home->deaths + LOAD(home->scope_ends) + LOAD(clock_state.steps),
                     ++home->births);
    record->tally = cell_count_layout(counts, record, birth->layout.dims);
    counts->owner = record->owner.path;
    counts->noted = birth->flags & TIDY_TENSOR_NOTED;
    if (UNLIKELY(birth->flags & TIDY_TENSOR_KEPT)) {
        counts->kept_tensors++;
        counts->ever_kept++;
    }
    if (LIKELY(!birth->extra)) return;
    if (birth->name) counts->name = birth->name;
    if (birth->extra->budget != counts->budget) {
        account_release(counts->budget);
        counts->budget = account_retain(birth->extra->budget);
    }
}

/* Makes the tensor live in a slot that has its dims and its extra, and counts it nowhere. `buffer`
 * is the slot that holds its buffer, if any does. Returns the handle. */
HOT uint64_t birth_fill(const shard *home, slot *record, uint32_t number, const ledger_birth *birth,
                        bool holds, uint32_t buffer)
{
    uint32_t tag = LOAD(record->tag) + 3;
    uint64_t handle = handle_make(number, tag / 2, birth->stack);
    STORE(record->tag, tag);
    if (LEDGER_KEEPS_EVIDENCE) record->cell = 0;
    record->birth_tick = LOAD(clock_state.ticks) + home->unflushed_ticks + 1;
    record->bytes = birth->bytes;
    record->data = birth->data;
    record->buffer = buffer;
    record->previous = record->next = number;
    record->birth_step = (uint32_t)LOAD(clock_state.steps);
    record->owner.whole = birth->owner.whole;
    if (LEDGER_KEEPS_EVIDENCE) record->path = (uint16_t)birth->layout.path;
    record->flags = (uint16_t)(birth->flags | (holds ? SLOT_BUFFER : 0));
    record->device = birth->place->number;
    record->domain = birth->domain;
    record->dtype = birth->layout.dtype;
    record->rank = birth->layout.rank;
    return handle;
}

/* As birth_fill, and counts the tensor. */
HOT uint64_t birth_record(shard *home, slot *record, uint32_t number, const ledger_birth *birth,
                          bool holds, uint32_t buffer)
{
    uint64_t own_bytes = holds ? birth->bytes : 0;
    uint64_t handle = birth_fill(home, record, number, birth, holds, buffer);
    if (UNLIKELY(birth->extra)) account_charge(birth->extra->budget, 1, own_bytes, birth->stack);
    if (UNLIKELY(birth->flags & TIDY_TENSOR_DRY)) return handle;

    /* On a device a variable is counted by its pin, which moves with the buffer. */
    if (!(birth->flags & TIDY_TENSOR_VARIABLE) &&
        UNLIKELY(!holds || !tab_add(&home->recent, record->device, own_bytes)))
        share_add(home, birth->place, holds, own_bytes, birth->admitted);
    if (LEDGER_KEEPS_EVIDENCE) birth_count_in_site(home, record, birth, own_bytes);
    if (UNLIKELY(birth->flags & SLOT_PIN)) return handle;
    ring_note(home, record, true);
    if (UNLIKELY(++home->unflushed_ticks >= home->tick_quota)) shard_flush_ticks(home);
    return handle;
}

/* As ledger_add. `dims` are the birth's, and not wide. */
HOT uint64_t birth_add_plain(const ledger_birth *birth, slot_dims dims)
{
    shard *home = shard_of_thread;
    uint32_t number = 0;
    uint64_t handle = 0;
    lock_take(&home->guard);
    slot *record = birth_take_slot(home, birth->place, &number);
    if (LIKELY(record)) {
        record->dims = dims;
        handle = birth_record(home, record, number, birth, true, number);
    }
    lock_drop(&home->guard);
    return handle;
}

#endif
