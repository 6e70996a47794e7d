/* Ending scopes: what they own is disposed of, the newest first. */
#ifndef ENGINE_SWEEP_H
#define ENGINE_SWEEP_H

#include "engine/frame.h"
#include "engine/release.h"

/* Deals with the last entry of the task's list, whatever it is. One that has escaped is moved to
 * `first`, so this returns where the scope's entries start now. */
size_t sweep_last(task *work, slot_owner scope, size_t first, uint32_t stack, entry_frame entry);

/* For a scope whose frame has just been removed: `scope` and `first` are what it had.
 * Entries are taken one at a time, so a deleter may use the library. */
HOT void sweep_scope(task *work, slot_owner scope, size_t first, entry_frame entry)
{
    thread_state *self = thread_self;
    uint32_t stack = 0;
    if (LEDGER_KEEPS_EVIDENCE)
        STORE(shard_of_thread->scope_ends, LOAD(shard_of_thread->scope_ends) + 1);
    work->sweeps++;
    while (work->owned.count > first) {
        uint64_t handle = array_last(&work->owned)->handle;
        if (LEDGER_KEEPS_EVIDENCE && !stack && ledger_alive(handle)) stack = thread_stack(entry);
        shard *home = NULL;
        slot *record = shard_lock_handle(handle, &home);
        if (UNLIKELY(record &&
                     !(record->owner.whole == scope.whole && death_is_plain(record, handle, 0)))) {
            lock_drop(&home->guard);
            first = sweep_last(work, scope, first, stack, entry);
            continue;
        }
        work->owned.count--;
        if (record) release_plain(self, home, record, handle, stack, entry);
    }
    work->sweeps--;
}

/* Ends every scope and kernel from `index` inwards, checking none, and labels too if asked. */
void sweep_unwind(task *work, size_t index, bool labels_too, entry_frame entry);

#endif
