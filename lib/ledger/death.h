/* A death, inline, so that the engine can dispose of a plain tensor with no call. All of it needs
 * the shard's lock. */
#ifndef LEDGER_DEATH_H
#define LEDGER_DEATH_H

#include "ledger/ring.h"
#include "ledger/share.h"

/* A site learns where its tensors are disposed of at each power of two, and then this often. */
enum { DEATH_SAMPLE_EVERY = 1 << 16 };

/* Whether it holds a real buffer that no view shares, and has no extra. `noted` is
 * TIDY_TENSOR_NOTED or 0. */
HOT bool death_is_plain(const slot *record, uint64_t handle, uint16_t noted)
{
    return LIKELY(record->flags == (SLOT_BUFFER | noted)) && LIKELY(!record->extra) &&
           LIKELY(record->next == handle_slot(handle));
}

/* `stack` is where this happens, or 0. */
HOT void death_mark(shard *home, slot *record, uint64_t handle, uint32_t stack)
{
    STORE(record->tag, handle_live_tag(handle) - 1);
    if (LEDGER_KEEPS_EVIDENCE && stack)
        home->graves[home->grave_count++ % SHARD_GRAVES] = (grave){handle, stack};
}

/* `bytes` leave the site with it. Returns the site's key if it wants to know where this happened,
 * or else 0. */
HOT uint64_t death_count_in_site(shard *home, const slot *record, uint64_t bytes)
{
    if (!LEDGER_KEEPS_EVIDENCE) return 0;
    ring_note(home, record, false);
    home->deaths++;
    cell *counts = shard_touch_cell(home, record);
    if (UNLIKELY(!counts)) return 0;
    counts->open.bytes -= bytes;
    cell_count_death(counts, record->tally, record->birth_tick,
                     LOAD(clock_state.ticks) + home->unflushed_ticks, home->births);
    uint64_t deaths = counts->total_deaths;
    if (LIKELY(deaths & (deaths - 1)) && LIKELY(deaths % DEATH_SAMPLE_EVERY)) return 0;
    return shard_site_key(counts->stack, counts->kernel, counts->device);
}

/* For a tensor whose buffer goes with it. */
HOT void death_count_off_device(shard *home, const slot *record)
{
    if (UNLIKELY(!tab_remove(&home->recent, record->device, record->bytes)))
        share_remove(home, record, true, true);
}

/* Returns what death_count_in_site does. */
HOT uint64_t death_of_plain(shard *home, slot *record, uint64_t handle, uint32_t stack)
{
    death_mark(home, record, handle, stack);
    death_count_off_device(home, record);
    uint64_t sampled_site = death_count_in_site(home, record, record->bytes);
    shard_free_slot(home, record, handle_slot(handle));
    return sampled_site;
}

#endif
