#include "engine/sweep.h"

size_t sweep_last(task *work, slot_owner scope, size_t first, uint32_t stack, entry_frame entry)
{
    task_entry last = *array_last(&work->owned);
    ledger_remains remains;
    ledger_outcome outcome = ledger_dispose_owned(last.handle, scope, stack, &remains);
    if (outcome == LEDGER_ESCAPED) {
        *array_last(&work->owned) = work->owned.items[first];
        work->owned.items[first] = last;
        return first + 1;
    }
    work->owned.count--;
    if (outcome == LEDGER_DISPOSED) release_remains(last.handle, &remains, entry);
    return first;
}

void sweep_unwind(task *work, size_t index, bool labels_too, entry_frame entry)
{
    if (LOAD(work->has_mail)) task_read_mail(work);
    for (const frame *open; (open = frame_innermost_blocker(work, index));) {
        slot_owner scope = work->owner;
        frame closed = *open;
        frame_remove(work, (size_t)(open - work->frames.items));
        if (closed.kind == FRAME_SCOPE) sweep_scope(work, scope, closed.first, entry);
    }
    while (labels_too && work->frames.count > index) frame_remove(work, work->frames.count - 1);
}
