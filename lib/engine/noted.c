#include "engine/noted.h"

#include "engine/release.h"
#include "engine/shape.h"
#include "ledger/access.h"
#include "ledger/keys.h"
#include "ledger/move.h"

uint64_t noted_find(tidy_domain domain, const void *key)
{
    keys_domain *keys = key ? keys_get_domain(domain.id) : NULL;
    return keys ? keys_find(keys->tensors, key) : 0;
}

tidy_tensor noted_lose(uint32_t trouble, const char *function)
{
    if (trouble == CLOCK_LOST_MEMORY) error_no_memory(function);
    clock_flag(trouble);
    thread_leave();
    return (tidy_tensor){0};
}

/* Unlocks the stripe, in which `place` is the key's entry, and the tensor's shard. */
__attribute__((noinline)) static void drop_any(keys_stripe *stripe, map_entry *place, shard *home,
                                               slot *record, entry_frame entry)
{
    uint64_t handle = place->value;
    ledger_remains remains;
    ledger_dispose_locked(home, record, handle, 0, &remains);
    lock_drop(&home->guard);
    map_vacate(&stripe->handles, place);
    lock_drop(&stripe->guard);
    remains.key = NULL;
    release_remains(handle, &remains, entry);
    thread_leave();
}

HOT void drop(keys_domain *domain, const void *key, bool whole, entry_frame entry)
{
    keys_stripe *stripe = keys_lock(domain->tensors, key);
    map_entry *place =
        LIKELY(stripe->handles.count) ? map_locate(&stripe->handles, (uintptr_t)key) : NULL;
    uint64_t handle = place ? place->value : 0;
    if (LIKELY(place)) map_prefetch_run(place);
    shard *home = NULL;
    slot *record = LIKELY(handle) ? shard_lock_handle(handle, &home) : NULL;
    /* The key is unknown, or a thread that disposed of its handle is about to forget it. */
    if (UNLIKELY(!record)) {
        lock_drop(&stripe->guard);
        return;
    }
    if (UNLIKELY(!death_is_plain(record, handle, TIDY_TENSOR_NOTED))) {
        if (whole || !record->extra || record->extra->more_references == 0) {
            drop_any(stripe, place, home, record, entry);
            return;
        }
        record->extra->more_references--;
        lock_drop(&home->guard);
        lock_drop(&stripe->guard);
        return;
    }
    uint64_t sampled_site = death_of_plain(home, record, handle, 0);
    lock_drop(&home->guard);
    map_vacate(&stripe->handles, place);
    lock_drop(&stripe->guard);
    if (UNLIKELY(sampled_site)) release_tell_site(sampled_site, entry);
    thread_leave();
}

HOT_ENTRY void tidy_note_dispose(const void *key)
{
    drop(&keys_default_domain, key, true, ENTRY_FRAME);
}

HOT_ENTRY void tidy_note_release(tidy_domain handle, const void *key)
{
    keys_domain *domain = keys_get_domain(handle.id);
    if (LIKELY(domain)) drop(domain, key, false, ENTRY_FRAME);
}

tidy_tensor tidy_note_find(tidy_domain domain, const void *key)
{
    return (tidy_tensor){noted_find(domain, key)};
}

void tidy_note_retain(tidy_domain domain, const void *key)
{
    if (ledger_retain(noted_find(domain, key)) == TIDY_ERROR_OUT_OF_MEMORY)
        noted_lose(CLOCK_LOST_MEMORY, __func__);
}

void tidy_note_move(tidy_domain domain, const void *key, tidy_device to)
{
    ledger_move move = {.to = shape_find_device(__func__, to)};
    if (!move.to) noted_lose(CLOCK_LOST_NOTE, __func__);
    else if (ledger_move_buffer(noted_find(domain, key), &move) == TIDY_ERROR_OUT_OF_MEMORY)
        noted_lose(CLOCK_LOST_MEMORY, __func__);
    thread_leave();
}

tidy_domain tidy_domain_open(const char *name)
{
    uint32_t number = name ? keys_open_domain(name) : 0;
    if (name && !number)
        error_set(TIDY_ERROR_LIMIT, "%s: out of memory, or over %d domains", __func__,
                  KEYS_MAX_DOMAINS);
    return (tidy_domain){number};
}
