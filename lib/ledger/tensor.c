#include "ledger/tensor.h"

#include <string.h>

#include "ledger/ring.h"

#define HOT static inline __attribute__((always_inline))

enum { SAMPLE_EVERY_DEATHS = 1 << 16 };

HOT uint64_t change_gauge(gauge *share, device *place, uint64_t change, bool own_shard)
{
    share->bytes += change;
    uint64_t unpublished = share->bytes - share->published_bytes;
    if (UNLIKELY(unpublished + SHARD_BATCH_BYTES > 2 * (uint64_t)SHARD_BATCH_BYTES || !own_shard)) {
        shard_publish(share, place);
        unpublished = 0;
    }
    return LOAD(place->published_bytes) + unpublished;
}

HOT void add_bytes(shard *home, device *place, uint64_t bytes)
{
    bool own_shard = home == shard_of_thread;
    gauge *share = &home->gauges.items[place->number];
    uint64_t now = change_gauge(share, place, bytes, own_shard);
    if (now > share->high_bytes) share->high_bytes = now;
    gauge *all = &home->gauges.items[DEVICE_ALL];
    now = change_gauge(all, device_get(DEVICE_ALL), bytes, own_shard);
    if (UNLIKELY(now > all->high_bytes)) {
        all->high_bytes = now;
        if (now > LOAD(clock_state.due_bytes)) clock_want_close();
    }
}

HOT void remove_bytes(shard *home, device *place, uint64_t bytes)
{
    bool own_shard = home == shard_of_thread;
    (void)change_gauge(&home->gauges.items[place->number], place, -bytes, own_shard);
    (void)change_gauge(&home->gauges.items[DEVICE_ALL], device_get(DEVICE_ALL), -bytes, own_shard);
}

void ledger_change_bytes(shard *home, device *place, uint64_t change)
{
    if ((int64_t)change < 0) remove_bytes(home, place, -change);
    else add_bytes(home, place, change);
}

HOT bool store_dims(slot *record, int rank, const int64_t *dims)
{
    uint64_t all_bits = rank > SLOT_INLINE_RANK ? UINT64_MAX : 0;
    for (int i = 0; i < rank && i < SLOT_INLINE_RANK; i++) all_bits |= (uint64_t)dims[i];
    if (LIKELY(all_bits <= UINT32_MAX)) {
        for (int i = 0; i < rank; i++) record->dims[i] = (uint32_t)dims[i];
        record->flags &= (uint16_t)~SLOT_WIDE;
    } else {
        int64_t *copy = mem_copy(dims, (size_t)rank, sizeof *dims);
        if (copy && !record->extra) record->extra = mem_new(1, sizeof *record->extra);
        if (!copy || !record->extra) {
            mem_free(copy);
            return false;
        }
        mem_free(record->extra->dims);
        record->extra->dims = copy;
        record->flags |= SLOT_WIDE;
    }
    record->rank = rank;
    return true;
}

bool ledger_store_dims(slot *record, int rank, const int64_t *dims)
{
    return store_dims(record, rank, dims);
}

void ledger_load_dims(const slot *record, int64_t *out_dims)
{
    for (int i = 0; i < record->rank; i++)
        out_dims[i] = record->flags & SLOT_WIDE ? record->extra->dims[i] : record->dims[i];
}

/* A slot whose generations are used up is retired, so that no handle is ever given out twice. */
HOT void free_slot(shard *home, slot *record, uint32_t number)
{
    record->flags = 0;
    record->extra = NULL;
    if (UNLIKELY(LOAD(record->tag) / 2 == HANDLE_LAST_GENERATION)) return;
    record->next = home->free_slot;
    home->free_slot = number;
}

HOT void count_in_site(shard *home, slot *record, const ledger_birth *birth, uint64_t own_bytes,
                       uint64_t steps)
{
    uint64_t key = shard_site_key(birth->stack, birth->kernel, birth->place->number);
    record->cell = (uint32_t)map_get(&home->cells_by_site, key);
    if (UNLIKELY(!record->cell)) record->cell = shard_add_cell(home, key);
    if (record->flags & SLOT_PIN) return;
    cell *counts = shard_touch_cell(home, record);
    if (UNLIKELY(!counts)) return;
    record->tally = cell_count_birth(counts, &birth->layout, own_bytes,
                                     home->deaths + LOAD(home->scope_ends) + steps, ++home->births);
    counts->owner = birth->owner.path;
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

HOT void count_on_device(shard *home, const ledger_birth *birth, uint64_t own_bytes, bool holds)
{
    device *place = birth->place;
    gauge *share = &home->gauges.items[place->number];
    if (++share->tensors > share->high_tensors) share->high_tensors = share->tensors;
    if (holds) {
        share->buffers++;
        add_bytes(home, place, own_bytes);
    }
    if (UNLIKELY(LOAD(place->limited)) && !birth->admitted) {
        FETCH_ADD(place->exact_tensors, 1);
        FETCH_ADD(place->exact_bytes, own_bytes);
    }
}

/* Returns the new slot's number. `buffer` is the one that it shares, if it holds none itself. */
HOT uint32_t create(shard *home, const ledger_birth *birth, bool holds, uint32_t buffer)
{
    if (UNLIKELY(!array_reserve(&home->gauges, (size_t)birth->place->number + 1))) return 0;
    uint32_t number = home->free_slot;
    if (LIKELY(number)) home->free_slot = shard_slot(number)->next;
    else number = shard_take_fresh_slot(home);
    if (UNLIKELY(!number)) return 0;
    slot *record = shard_slot(number);
    record->extra = birth->extra;
    record->flags = (uint16_t)(birth->flags | (holds ? SLOT_BUFFER : 0));
    if (UNLIKELY(!store_dims(record, birth->layout.rank, birth->layout.dims))) {
        free_slot(home, record, number);
        return 0;
    }
    uint64_t own_bytes = holds ? birth->bytes : 0;
    uint64_t steps = LOAD(clock_state.steps);
    STORE(record->tag, LOAD(record->tag) + 3);
    record->bytes = birth->bytes;
    record->data = birth->data;
    record->buffer = holds ? number : buffer;
    record->previous = record->next = number;
    record->birth_step = (uint32_t)steps;
    record->owner = birth->owner;
    record->path = (uint16_t)birth->layout.path;
    record->device = birth->place->number;
    record->domain = birth->domain;
    record->dtype = birth->layout.dtype;
    record->cell = 0;
    record->birth_tick = LOAD(clock_state.ticks) + home->unflushed_ticks + 1;
    if (UNLIKELY(birth->extra)) account_charge(birth->extra->budget, 1, own_bytes, birth->stack);
    if (UNLIKELY(birth->flags & TIDY_TENSOR_DRY)) return number;

    if (LEDGER_KEEPS_EVIDENCE) count_in_site(home, record, birth, own_bytes, steps);
    /* On a device a variable is counted by its pin, which moves with the buffer. */
    if (LIKELY(!(birth->flags & TIDY_TENSOR_VARIABLE)))
        count_on_device(home, birth, own_bytes, holds);
    if (UNLIKELY(birth->flags & SLOT_PIN)) return number;
    ring_note(home, record, true);
    if (UNLIKELY(++home->unflushed_ticks >= home->tick_quota)) shard_flush_ticks(home);
    return number;
}

HOT uint64_t handle_of(uint32_t number, const ledger_birth *birth)
{
    return number ? handle_make(number, LOAD(shard_slot(number)->tag) / 2, birth->stack) : 0;
}

HOT_ENTRY uint64_t ledger_add(ledger_birth *birth)
{
    shard *home = shard_of_thread;
    lock_take(&home->guard);
    uint32_t number = create(home, birth, !(birth->flags & TIDY_TENSOR_VARIABLE), 0);
    uint64_t handle = handle_of(number, birth);
    if (UNLIKELY(birth->extra) && number) birth->extra->buffer_ticket = handle;
    lock_drop(&home->guard);
    return handle;
}

/* A dry view of a real tensor shares nothing with it, and a view of a dry tensor is dry. */
static uint64_t add_sharing(shard *home, uint32_t buffer_number, ledger_birth *birth)
{
    slot *buffer = shard_slot(buffer_number);
    bool apart = birth->flags & ~buffer->flags & TIDY_TENSOR_DRY;
    birth->flags |= buffer->flags & TIDY_TENSOR_DRY;
    /* Another thread may have paged the buffer in or out since the view was admitted. */
    if (UNLIKELY(birth->admitted) && birth->place->number != buffer->device) {
        FETCH_ADD(birth->place->exact_tensors, UINT64_MAX);
        birth->admitted = false;
    }
    birth->place = device_get(buffer->device);
    uint32_t number = create(home, birth, false, apart ? 0 : buffer_number);
    if (number && !apart) {
        slot *view = shard_slot(number);
        view->next = buffer_number;
        view->previous = buffer->previous;
        shard_slot(buffer->previous)->next = number;
        buffer->previous = number;
    }
    return handle_of(number, birth);
}

uint64_t ledger_add_view(uint64_t base, ledger_birth *birth)
{
    shard *home = NULL;
    const slot *record = shard_lock_handle(base, &home);
    if (!record) return 0;
    uint64_t handle = 0;
    if (!(record->flags & (SLOT_BUFFER | TIDY_TENSOR_NOTED)))
        birth->offset_bytes += record->offset_bytes;
    if (record->buffer) {
        handle = add_sharing(home, record->buffer, birth);
    } else {
        birth->flags |= TIDY_TENSOR_DRY;
        birth->place = device_get(record->device);
        handle = handle_of(create(home, birth, false, 0), birth);
    }
    lock_drop(&home->guard);
    return handle;
}

uint64_t ledger_add_to_buffer(uint64_t ticket, ledger_birth *birth)
{
    shard *home = NULL;
    if (!shard_lock_buffer(ticket, &home)) return 0;
    uint64_t handle = add_sharing(home, handle_slot(ticket), birth);
    lock_drop(&home->guard);
    return handle;
}

void ledger_free_extra(slot_extra *extra)
{
    if (!extra) return;
    account_release(extra->budget);
    mem_free(extra->name);
    mem_free(extra->dims);
    mem_free(extra);
}

HOT void count_off_device(shard *home, device *place)
{
    home->gauges.items[place->number].tensors--;
    if (UNLIKELY(LOAD(place->limited))) FETCH_ADD(place->exact_tensors, UINT64_MAX);
}

HOT void count_death(shard *home, slot *record, ledger_remains *out_remains)
{
    ring_note(home, record, false);
    home->deaths++;
    cell *counts = shard_touch_cell(home, record);
    if (!counts) return;
    cell_count_death(counts, record->tally, record->birth_tick,
                     LOAD(clock_state.ticks) + home->unflushed_ticks, home->births);
    if (UNLIKELY(record->flags & TIDY_TENSOR_KEPT)) counts->kept_tensors--;
    uint64_t deaths = counts->total_deaths;
    if (UNLIKELY((deaths & (deaths - 1)) == 0 || deaths % SAMPLE_EVERY_DEATHS == 0))
        out_remains->sampled_site = shard_site_key(counts->stack, counts->kernel, counts->device);
}

HOT cell *change_site_bytes(shard *home, const slot *payer, uint64_t change)
{
    cell *counts = shard_touch_cell(home, payer);
    if (!counts) return NULL;
    counts->open.bytes += change;
    if (UNLIKELY(payer->flags & (TIDY_TENSOR_KEPT | SLOT_PIN))) counts->kept_bytes += change;
    return counts;
}

static void pass_bytes_on(shard *home, const slot *buffer)
{
    const slot *heir = shard_slot(buffer->next);
    cell *counts = change_site_bytes(home, heir, buffer->bytes);
    if (counts && buffer->bytes / 2 >= heir->bytes && buffer->bytes > 0) counts->ever_pinning++;
}

HOT void free_buffer(shard *home, slot *buffer, uint32_t number, ledger_remains *out_remains)
{
    if (LIKELY(!(buffer->flags & TIDY_TENSOR_DRY))) {
        device *place = device_get(buffer->device);
        home->gauges.items[buffer->device].buffers--;
        remove_bytes(home, place, buffer->bytes);
        if (UNLIKELY(LOAD(place->limited))) FETCH_ADD(place->exact_bytes, -buffer->bytes);
    }
    if (UNLIKELY(buffer->extra)) account_refund(buffer->extra->budget, 0, buffer->bytes);
    out_remains->buffer_flags = buffer->flags;
    out_remains->buffer_domain = buffer->domain;
    out_remains->data = buffer->data;
    out_remains->bytes = buffer->bytes;
    out_remains->buffer_extra = buffer->extra;
    free_slot(home, buffer, number);
}

__attribute__((noinline)) static void leave_buffer(shard *home, slot *record, uint32_t number,
                                                   ledger_remains *out_remains)
{
    uint32_t buffer_number = record->buffer;
    slot *buffer = buffer_number ? shard_slot(buffer_number) : NULL;
    bool pays = buffer && (buffer == record || ledger_payer(buffer) == record);
    if (pays) (void)change_site_bytes(home, record, -buffer->bytes);
    if (buffer != record) {
        shard_slot(record->previous)->next = record->next;
        shard_slot(record->next)->previous = record->previous;
        ledger_free_extra(record->extra);
        free_slot(home, record, number);
    }
    if (!pays) return;
    if (buffer->next == buffer_number) free_buffer(home, buffer, buffer_number, out_remains);
    else pass_bytes_on(home, buffer);
}

HOT void destroy(shard *home, slot *record, uint64_t handle, uint32_t stack,
                 ledger_remains *out_remains)
{
    uint32_t number = handle_slot(handle);
    bool alone = record->buffer == number && record->next == number;
    out_remains->flags = record->flags;
    out_remains->buffer_flags = 0;
    out_remains->domain = record->domain;
    out_remains->key = record->key;
    out_remains->pin = 0;
    out_remains->sampled_site = 0;
    STORE(record->tag, LOAD(record->tag) - 1);
    if (UNLIKELY(record->extra)) {
        out_remains->pin = record->extra->pin;
        account_refund(record->extra->budget, 1, 0);
    }
    if (LEDGER_KEEPS_EVIDENCE && stack)
        home->graves[home->grave_count++ % SHARD_GRAVES] = (grave){handle, stack};
    if (LIKELY(!(record->flags & (TIDY_TENSOR_DRY | TIDY_TENSOR_VARIABLE))))
        count_off_device(home, device_get((alone ? record : shard_slot(record->buffer))->device));
    if (LIKELY(!(record->flags & (TIDY_TENSOR_DRY | SLOT_PIN))))
        count_death(home, record, out_remains);
    if (LIKELY(alone)) {
        (void)change_site_bytes(home, record, -record->bytes);
        free_buffer(home, record, number, out_remains);
    } else {
        leave_buffer(home, record, number, out_remains);
    }
}

HOT_ENTRY ledger_outcome ledger_dispose(uint64_t handle, uint32_t stack,
                                        ledger_remains *out_remains)
{
    shard *home = NULL;
    slot *record = shard_lock_handle(handle, &home);
    if (UNLIKELY(!record)) return LEDGER_GONE;
    destroy(home, record, handle, stack, out_remains);
    lock_drop(&home->guard);
    return LEDGER_DISPOSED;
}

HOT_ENTRY ledger_outcome ledger_dispose_owned(uint64_t handle, slot_owner scope, uint32_t stack,
                                              ledger_remains *out_remains)
{
    shard *home = NULL;
    slot *record = shard_lock_handle(handle, &home);
    if (!record) return LEDGER_GONE;
    ledger_outcome outcome = LEDGER_SPARED;
    bool of_task = record->owner.task == scope.task && record->owner.depth != SLOT_NO_OWNER &&
                   record->owner.depth != SLOT_IN_TRANSIT;
    /* Its owner is further in if a deleter, run by that scope's end, is ending this one. */
    if (of_task && record->owner.depth >= scope.depth) {
        destroy(home, record, handle, stack, out_remains);
        outcome = LEDGER_DISPOSED;
    } else if (of_task) {
        outcome = LEDGER_ESCAPED;
    }
    lock_drop(&home->guard);
    return outcome;
}

ledger_outcome ledger_release(uint64_t handle, ledger_remains *out_remains)
{
    shard *home = NULL;
    slot *record = shard_lock_handle(handle, &home);
    if (UNLIKELY(!record)) return LEDGER_GONE;
    bool last = LIKELY(!record->extra || record->extra->more_references == 0);
    if (last) destroy(home, record, handle, 0, out_remains);
    else record->extra->more_references--;
    lock_drop(&home->guard);
    return last ? LEDGER_DISPOSED : LEDGER_SPARED;
}

bool ledger_list_handle(ledger_handles *list, uint64_t handle)
{
    if (list->count == list->capacity) {
        size_t kept = 0;
        for (size_t at = 0; at < list->count; at++)
            if (ledger_alive(list->items[at])) list->items[kept++] = list->items[at];
        list->count = kept;
        (void)array_reserve(list, kept + kept / 4 + 4);
    }
    return array_push(list, handle);
}
