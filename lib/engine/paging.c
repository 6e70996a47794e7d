#include "engine/paging.h"

#include <string.h>

#include "ledger/access.h"

typedef struct paging_queue {
    ARRAY(uint64_t) handles;
    size_t front;
} paging_queue;

lock paging_guard;
static ARRAY(paging_queue) queues; /* by device */

static bool is_resident(const device *place, uint64_t handle)
{
    ledger_facts facts;
    return ledger_peek(handle, false, &facts) && facts.place == place && !facts.allocator &&
           !(facts.buffer_flags & (TIDY_TENSOR_NOTED | SLOT_ADOPTED));
}

static void compact(const device *place, paging_queue *queue)
{
    size_t kept = 0;
    for (size_t at = queue->front; at < queue->handles.count; at++) {
        if (is_resident(place, queue->handles.items[at]))
            queue->handles.items[kept++] = queue->handles.items[at];
    }
    queue->front = 0;
    queue->handles.count = kept;
    (void)array_reserve(&queue->handles, kept * 2 + 16);
}

/* A buffer that cannot be listed is simply never paged out. */
void paging_list(const device *place, uint64_t handle)
{
    lock_take(&paging_guard);
    if (array_reserve(&queues, (size_t)place->number + 1)) {
        paging_queue *queue = &queues.items[place->number];
        if (queue->handles.count == queue->handles.capacity) compact(place, queue);
        (void)array_push(&queue->handles, handle);
    }
    lock_drop(&paging_guard);
}

void paging_make_room(device *place, uint64_t size_bytes)
{
    ledger_move out = {.to = device_get(DEVICE_HOST), .paged_out = true};
    lock_take(&paging_guard);
    paging_queue *queue = place->number < queues.capacity ? &queues.items[place->number] : NULL;
    while (queue && queue->front < queue->handles.count &&
           LOAD(place->exact_bytes) + size_bytes > LOAD(place->paging_threshold_bytes)) {
        uint64_t handle = queue->handles.items[queue->front++];
        if (is_resident(place, handle)) (void)ledger_move_buffer(handle, &out);
    }
    lock_drop(&paging_guard);
}
