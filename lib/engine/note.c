#include <tidyscope/note.h>

#include "engine/admit.h"
#include "engine/pool.h"
#include "engine/release.h"
#include "engine/shape.h"
#include "ledger/access.h"
#include "ledger/birth.h"
#include "ledger/dtypes.h"
#include "ledger/keys.h"
#include "ledger/move.h"
#include "ledger/names.h"

/* A note that cannot be taken is a tensor that goes unwatched, so the evidence is incomplete. */
static tidy_tensor lose(uint32_t trouble, const char *function)
{
    if (trouble == CLOCK_LOST_MEMORY) error_no_memory(function);
    clock_flag(trouble);
    thread_leave();
    return (tidy_tensor){0};
}

static inline void start_birth(const task *work, const void *key, ledger_birth *birth)
{
    birth->key = key;
    birth->layout.path = work->path;
    birth->kernel = work->kernel;
    birth->owner = (slot_owner){.task = work->owner.task};
    birth->flags = TIDY_TENSOR_NOTED;
}

/* The tensor that a key meant before dies first, as it did in the engine. */
static void replace(keys_stripe *stripes, const void *key, uint64_t old, entry_frame entry)
{
    keys_forget(stripes, key, old);
    release_quietly(old, entry);
}

/* The buffer key's stripe stays locked, so that two threads cannot each make the buffer. */
static uint64_t add_by_buffer_key(keys_domain *domain, const void *buffer_key, ledger_birth *birth)
{
    keys_stripe *stripe = keys_lock(domain->buffers, buffer_key);
    uint64_t ticket = map_get(&stripe->handles, (uintptr_t)buffer_key);
    device *place = birth->place;
    birth->flags |= TIDY_TENSOR_VIEW;
    uint64_t handle = ticket ? ledger_add_to_buffer(ticket, birth) : 0;
    if (!handle) {
        birth->flags &= (uint16_t)~TIDY_TENSOR_VIEW;
        birth->place = place;
        birth->extra->buffer_key = buffer_key;
        handle = ledger_add(birth);
        if (handle && !map_put(&stripe->handles, (uintptr_t)buffer_key, handle, NULL))
            clock_flag(CLOCK_LOST_MEMORY);
    }
    lock_drop(&stripe->guard);
    return handle;
}

static inline tidy_tensor add(const char *function, task *work, keys_domain *domain,
                              const void *buffer_key, ledger_birth *birth, entry_frame entry)
{
    const void *key = birth->key;
    keys_stripe *stripe = keys_lock(domain->tensors, key);
    map_entry *place = NULL;
    while (LIKELY(map_reserve(&stripe->handles))) {
        map_entry *found = map_locate(&stripe->handles, (uintptr_t)key);
        uint64_t old = found->value;
        if (LIKELY(!old)) {
            place = found;
            break;
        }
        lock_drop(&stripe->guard);
        replace(domain->tensors, key, old, entry);
        lock_take(&stripe->guard);
    }
    uint64_t handle = 0;
    if (LIKELY(place && task_reserve(work, false)))
        handle = buffer_key ? add_by_buffer_key(domain, buffer_key, birth) : ledger_add(birth);
    if (LIKELY(handle)) map_fill(&stripe->handles, place, (uintptr_t)key, handle);
    lock_drop(&stripe->guard);
    if (UNLIKELY(!handle)) {
        ledger_free_extra(birth->extra);
        return lose(CLOCK_LOST_MEMORY, function);
    }
    task_list(work, false, (task_entry){handle, 0});
    return (tidy_tensor){handle};
}

/* Notes count against a scope's budget, and never fail for it. */
static bool add_extra(const task *work, const char *name, ledger_birth *birth)
{
    birth->extra = mem_new(1, sizeof *birth->extra);
    if (!birth->extra) return false;
    birth->extra->budget = account_retain(work->budget);
    birth->extra->name = name ? mem_copy_text(name) : NULL;
    birth->name = LEDGER_KEEPS_EVIDENCE && name ? names_child(0, name) : 0;
    return true;
}

static tidy_tensor ignore_null_key(const char *function)
{
    error_set(TIDY_ERROR_ARGUMENT, "%s: the key is NULL", function);
    return (tidy_tensor){0};
}

/* 0, with nothing changed, if the key is live or its map is full, or when memory ran out. */
HOT uint64_t add_plain(task *work, keys_domain *domain, const ledger_birth *birth, slot_dims dims)
{
    keys_stripe *stripe = keys_lock(domain->tensors, birth->key);
    uint64_t handle = 0;
    if (LIKELY(stripe->handles.count < stripe->handles.limit)) {
        map_entry *place = map_locate(&stripe->handles, (uintptr_t)birth->key);
        if (LIKELY(!place->value)) handle = birth_add_plain(birth, dims);
        if (LIKELY(handle)) map_fill(&stripe->handles, place, (uintptr_t)birth->key, handle);
    }
    lock_drop(&stripe->guard);
    if (LIKELY(handle)) task_list(work, false, (task_entry){handle, 0});
    return handle;
}

__attribute__((noinline)) static tidy_tensor new_any(const void *key, tidy_device device_handle,
                                                     cell_layout layout, uint32_t stack,
                                                     entry_frame entry)
{
    static const char function[] = "tidy_note_new";
    const thread_state *self = thread_enter();
    if (!self) return lose(CLOCK_LOST_MEMORY, function);
    if (!key) return ignore_null_key(function);
    task *work = self->current;
    ledger_birth birth = {.layout = layout, .place = shape_find_device(function, device_handle)};
    if (!birth.place || shape_measure(function, &birth.layout, &birth.bytes) != TIDY_OK)
        return lose(CLOCK_LOST_NOTE, function);
    start_birth(work, key, &birth);
    birth.stack = stack;
    if (work->budget && !add_extra(work, NULL, &birth)) return lose(CLOCK_LOST_MEMORY, function);
    tidy_tensor tensor = add(function, work, &keys_default_domain, NULL, &birth, entry);
    thread_leave();
    return tensor;
}

HOT_ENTRY tidy_tensor tidy_note_new(const void *key, tidy_device device_handle, tidy_dtype dtype,
                                    int rank, const int64_t *dims)
{
    ledger_birth birth = {.layout = {0, dtype, rank, dims},
                          .stack = thread_first_stack(ENTRY_FRAME)};
    birth.place = shape_device(device_handle);
    slot_dims packed;
    uint64_t handle = 0;
    if (LIKELY(thread_self && key && birth.place && task_is_plain(thread_self->current, false) &&
               shape_measure_plain(dtype, rank, dims, &birth.bytes, &packed))) {
        start_birth(thread_self->current, key, &birth);
        handle = add_plain(thread_self->current, &keys_default_domain, &birth, packed);
    }
    if (UNLIKELY(!handle))
        return new_any(key, device_handle, (cell_layout){0, dtype, rank, dims}, birth.stack,
                       ENTRY_FRAME);
    thread_leave();
    return (tidy_tensor){handle};
}

/* An engine may know a tensor's size and not its type or shape, or the other way round. */
static tidy_status measure(const char *function, const tidy_note *note, ledger_birth *birth)
{
    birth->layout = (cell_layout){0, note->dtype ? note->dtype : TIDY_U8, note->rank, note->dims};
    if (note->rank == -1) birth->layout.rank = 0;
    tidy_status status = shape_measure(function, &birth->layout, &birth->bytes);
    if (status == TIDY_OK && note->bytes > INT64_MAX)
        status = error_set(TIDY_ERROR_ARGUMENT, "%s: the size is negative, or overflows", function);
    birth->layout.dtype = note->dtype;
    birth->layout.rank = note->rank;
    if (note->bytes || !note->dtype || note->rank == -1) birth->bytes = note->bytes;
    if (note->flags & TIDY_NOTE_NO_BYTES) birth->bytes = 0;
    return status;
}

static tidy_status read_note(const char *function, const tidy_note *theirs, tidy_note *out_note,
                             ledger_birth *out_birth)
{
    *out_birth = (ledger_birth){0};
    tidy_status status =
        error_read_sized(function, theirs, offsetof(tidy_note, bytes), sizeof *out_note, out_note);
    if (status != TIDY_OK) return status;
    if (!keys_get_domain(out_note->domain.id))
        return error_set(TIDY_ERROR_ARGUMENT, "%s was given an unknown domain", function);
    tidy_device handle = out_note->device.id ? out_note->device : (tidy_device){DEVICE_HOST};
    out_birth->place = shape_find_device(function, handle);
    out_birth->domain = (uint8_t)out_note->domain.id;
    return out_birth->place ? measure(function, out_note, out_birth) : TIDY_ERROR_ARGUMENT;
}

static void place_note(const tidy_note *note, ledger_birth *birth, entry_frame entry)
{
    start_birth(thread_self->current, note->key, birth);
    if (!LEDGER_KEEPS_EVIDENCE) return;
    if (note->kernel) birth->kernel = names_child(0, note->kernel);
    bool given =
        note->stack.id && note->stack.id <= UINT32_MAX && stack_exists((uint32_t)note->stack.id);
    birth->stack = given ? (uint32_t)note->stack.id : thread_stack(entry);
}

tidy_tensor tidy_note_add(const tidy_note *theirs)
{
    const thread_state *self = thread_enter();
    if (!self) return lose(CLOCK_LOST_MEMORY, __func__);
    tidy_note note;
    ledger_birth birth;
    if (read_note(__func__, theirs, &note, &birth) != TIDY_OK)
        return lose(CLOCK_LOST_NOTE, __func__);
    if (!note.key) return ignore_null_key(__func__);
    task *work = self->current;
    place_note(&note, &birth, ENTRY_FRAME);
    if ((note.buffer_key || note.name || work->budget) && !add_extra(work, note.name, &birth))
        return lose(CLOCK_LOST_MEMORY, __func__);
    tidy_tensor tensor =
        add(__func__, work, keys_get_domain(note.domain.id), note.buffer_key, &birth, ENTRY_FRAME);
    if (tensor.id && note.pool.id && !pool_list(note.pool, tensor.id)) {
        error_set(TIDY_ERROR_STALE, "%s: the pool was disposed of, or memory ran out", __func__);
        clock_flag(CLOCK_LOST_NOTE);
    }
    thread_leave();
    return tensor;
}

static uint64_t find(tidy_domain handle, const void *key)
{
    keys_domain *domain = key ? keys_get_domain(handle.id) : NULL;
    return domain ? keys_find(domain->tensors, key) : 0;
}

/* A key that another buffer has stays with that one: two buffers cannot become one. */
static void key_buffer_late(keys_domain *domain, const void *buffer_key, uint64_t handle)
{
    keys_stripe *stripe = keys_lock(domain->buffers, buffer_key);
    tidy_status status = map_get(&stripe->handles, (uintptr_t)buffer_key)
                             ? TIDY_ERROR_STALE
                             : ledger_set_buffer_key(handle, buffer_key);
    if (status == TIDY_OK && !map_put(&stripe->handles, (uintptr_t)buffer_key, handle, NULL))
        status = TIDY_ERROR_OUT_OF_MEMORY;
    lock_drop(&stripe->guard);
    if (status == TIDY_ERROR_OUT_OF_MEMORY) clock_flag(CLOCK_LOST_MEMORY);
}

tidy_status tidy_note_update(const tidy_note *theirs)
{
    tidy_note note;
    ledger_birth birth;
    tidy_status status = read_note(__func__, theirs, &note, &birth);
    if (status != TIDY_OK) return status;
    uint64_t handle = find(note.domain, note.key);
    status = ledger_update(handle, &birth.layout, birth.bytes);
    if (status == TIDY_OK && note.buffer_key)
        key_buffer_late(keys_get_domain(note.domain.id), note.buffer_key, handle);
    thread_leave();
    return status == TIDY_ERROR_OUT_OF_MEMORY ? error_no_memory(__func__) : TIDY_OK;
}

/* The stripe is locked, and `place` is the key's entry. */
__attribute__((noinline)) static void drop_any(keys_stripe *stripe, map_entry *place, bool whole,
                                               entry_frame entry)
{
    uint64_t handle = place->value;
    ledger_remains remains;
    ledger_outcome outcome =
        whole ? ledger_dispose(handle, 0, &remains) : ledger_release(handle, &remains);
    if (whole || outcome == LEDGER_DISPOSED) map_vacate(&stripe->handles, place);
    lock_drop(&stripe->guard);
    if (outcome != LEDGER_DISPOSED) return;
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
    if (UNLIKELY(!handle)) {
        lock_drop(&stripe->guard);
        return;
    }
    shard *home = NULL;
    slot *record = shard_lock_handle(handle, &home);
    if (UNLIKELY(!record || !death_is_plain(record, handle, TIDY_TENSOR_NOTED))) {
        if (record) lock_drop(&home->guard);
        drop_any(stripe, place, whole, entry);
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
    return (tidy_tensor){find(domain, key)};
}

void tidy_note_retain(tidy_domain domain, const void *key)
{
    if (ledger_retain(find(domain, key)) == TIDY_ERROR_OUT_OF_MEMORY)
        lose(CLOCK_LOST_MEMORY, __func__);
}

void tidy_note_move(tidy_domain domain, const void *key, tidy_device to)
{
    ledger_move move = {.to = shape_find_device(__func__, to)};
    if (!move.to) lose(CLOCK_LOST_NOTE, __func__);
    else if (ledger_move_buffer(find(domain, key), &move) == TIDY_ERROR_OUT_OF_MEMORY)
        lose(CLOCK_LOST_MEMORY, __func__);
    thread_leave();
}

void tidy_note_failure(const tidy_note *theirs, tidy_status why, const char *message)
{
    tidy_note note;
    ledger_birth birth;
    if (!thread_enter() || read_note(__func__, theirs, &note, &birth) != TIDY_OK) {
        lose(CLOCK_LOST_NOTE, __func__);
        return;
    }
    place_note(&note, &birth, ENTRY_FRAME);
    request asked = {birth.place, birth.layout, birth.bytes, 1, birth.stack, birth.kernel, NULL};
    (void)admit_report_refusal(&asked, why == TIDY_ERROR_OVERSIZE, message);
}

tidy_domain tidy_domain_open(const char *name)
{
    uint32_t number = name ? keys_open_domain(name) : 0;
    if (name && !number)
        error_set(TIDY_ERROR_LIMIT, "%s: out of memory, or over %d domains", __func__,
                  KEYS_MAX_DOMAINS);
    return (tidy_domain){number};
}
