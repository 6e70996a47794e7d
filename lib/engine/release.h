/* What follows a disposal, once no lock is held: keys, memory and deleters. */
#ifndef ENGINE_RELEASE_H
#define ENGINE_RELEASE_H

#include "engine/storage.h"
#include "engine/thread.h"
#include "ledger/death.h"
#include "ledger/tensor.h"

/* Clear `remains->key` first, if the key is forgotten already. */
void release_remains(uint64_t handle, const ledger_remains *remains, entry_frame entry);

/* Disposes of any handle, if it is alive, with no misuse if it is not. */
void release_quietly(uint64_t handle, entry_frame entry);

/* For a site that wants to know where its tensors are disposed of. */
COLD void release_tell_site(uint64_t site_key, entry_frame entry);

/* Disposes of a plain, owned tensor, and unlocks its shard. `self` may be NULL. */
HOT void release_plain(thread_state *self, shard *home, slot *record, uint64_t handle,
                       uint32_t stack, entry_frame entry)
{
    void *data = record->data;
    uint64_t bytes = record->bytes;
    uint64_t sampled_site = death_of_plain(home, record, handle, stack);
    lock_drop(&home->guard);
    if (UNLIKELY(!self) || !spares_keep(&self->blocks, bytes, data))
        storage_give_back_plain(data, bytes);
    if (UNLIKELY(sampled_site)) release_tell_site(sampled_site, entry);
}

#endif
