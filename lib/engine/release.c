#include "engine/release.h"

#include "ledger/keys.h"

static void release_buffer(const ledger_remains *remains)
{
    slot_extra *extra = remains->buffer_extra;
    storage block = {remains->data, remains->buffer_flags & SLOT_MAPPED,
                     extra ? extra->allocator : NULL};
    if (!(remains->buffer_flags & (TIDY_TENSOR_NOTED | TIDY_TENSOR_DRY | SLOT_ADOPTED)))
        storage_give_back(block, remains->bytes);
    if (LIKELY(!extra)) return;
    if (extra->buffer_key)
        keys_forget(keys_get_domain(remains->buffer_domain)->buffers, extra->buffer_key,
                    extra->buffer_ticket);
    tidy_deleter deleter = extra->deleter;
    void *context = extra->deleter_context;
    extra_free(extra);
    if (deleter) deleter(remains->data, context);
}

void release_tell_site(uint64_t site_key, entry_frame entry)
{
    if (LEDGER_KEEPS_EVIDENCE && entry) engine_monitor.add_disposer(site_key, thread_stack(entry));
}

static void release_own(uint64_t handle, const ledger_remains *remains, entry_frame entry)
{
    if ((remains->flags & TIDY_TENSOR_NOTED) && remains->key)
        keys_forget(keys_get_domain(remains->domain)->tensors, remains->key, handle);
    if (UNLIKELY(remains->sampled_site)) release_tell_site(remains->sampled_site, entry);
    if (remains->buffer_flags) release_buffer(remains);
}

void release_remains(uint64_t handle, const ledger_remains *remains, entry_frame entry)
{
    release_own(handle, remains, entry);
    ledger_remains of_pin;
    if (UNLIKELY(remains->pin) && ledger_dispose(remains->pin, 0, &of_pin) == LEDGER_DISPOSED)
        release_own(remains->pin, &of_pin, entry);
}

void release_quietly(uint64_t handle, entry_frame entry)
{
    ledger_remains remains;
    if (ledger_dispose(handle, 0, &remains) == LEDGER_DISPOSED)
        release_remains(handle, &remains, entry);
}
