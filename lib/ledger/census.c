#include "ledger/census.h"

#include <stdlib.h>

static census_entry describe(const shard *home, uint32_t number)
{
    const slot *record = shard_slot(number);
    const cell *counts = shard_cell(home, record);
    const slot *user =
        record->flags & TIDY_TENSOR_VARIABLE ? shard_slot(handle_slot(record->extra->pin)) : record;
    slot *buffer = shard_slot(user->buffer);
    return (census_entry){handle_make(number, LOAD(record->tag) / 2, counts ? counts->stack : 0),
                          record, buffer, counts, ledger_payer(buffer) == user ? buffer->bytes : 0};
}

void census_each(void (*visit)(const census_entry *entry, void *context), void *context)
{
    for (const shard *home = shard_first(); home; home = home->next) {
        for (size_t i = 0; i < home->chunks.count; i++) {
            uint32_t first = home->chunks.items[i] * SHARD_CHUNK_SLOTS;
            for (uint32_t number = first; number < first + SHARD_CHUNK_SLOTS; number++) {
                const slot *record = shard_slot(number);
                if (!(LOAD(record->tag) & 1) || (record->flags & (SLOT_PIN | TIDY_TENSOR_DRY)))
                    continue;
                census_entry entry = describe(home, number);
                visit(&entry, context);
            }
        }
    }
}

typedef struct leak_search {
    uint64_t after_tick;
    uint32_t task;
    map tensors_by_stack;
    census_leaks found;
} leak_search;

static void count_leak(const census_entry *entry, void *context)
{
    leak_search *search = context;
    const slot *record = entry->record;
    if (record->birth_tick <= search->after_tick || (record->flags & TIDY_TENSOR_KEPT) ||
        (search->task && record->owner.task != search->task))
        return;
    uint64_t stack = entry->counts ? entry->counts->stack : 0;
    uint64_t alike = map_get(&search->tensors_by_stack, stack) + 1;
    (void)map_put(&search->tensors_by_stack, stack, alike, NULL);
    search->found.tensors++;
    search->found.bytes += entry->own_bytes;
    if (alike > search->found.worst_tensors) {
        search->found.worst_tensors = alike;
        search->found.worst_handle = entry->handle;
    }
}

census_leaks census_find_leaks(uint64_t after_tick, uint32_t task)
{
    leak_search search = {.after_tick = after_tick, .task = task};
    shard_lock_all();
    census_each(count_leak, &search);
    shard_unlock_all();
    map_destroy(&search.tensors_by_stack);
    return search.found;
}

typedef struct dated_handle {
    uint64_t birth_tick;
    uint64_t handle;
} dated_handle;

static void list_one(const census_entry *entry, void *context)
{
    dated_handle **next = context;
    *(*next)++ = (dated_handle){entry->record->birth_tick, entry->handle};
}

static int by_birth(const void *left, const void *right)
{
    uint64_t a = ((const dated_handle *)left)->birth_tick;
    uint64_t b = ((const dated_handle *)right)->birth_tick;
    return (a > b) - (a < b);
}

uint64_t *census_list(size_t *out_count)
{
    shard_lock_all();
    shard_settle();
    *out_count = device_get(DEVICE_ALL)->open.tensors;
    dated_handle *dated = mem_new(*out_count, sizeof *dated);
    dated_handle *next = dated;
    if (dated) census_each(list_one, (void *)&next);
    shard_unlock_all();
    uint64_t *handles = dated ? mem_new(*out_count, sizeof *handles) : NULL;
    if (handles) {
        qsort(dated, *out_count, sizeof *dated, by_birth);
        for (size_t i = 0; i < *out_count; i++) handles[i] = dated[i].handle;
    }
    mem_free(dated);
    return handles;
}
