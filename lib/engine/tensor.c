/* Making and disposing of owned tensors. */
#include <inttypes.h>

#include "engine/admit.h"
#include "engine/driver.h"
#include "engine/dry_run.h"
#include "engine/misuse.h"
#include "engine/paging.h"
#include "engine/release.h"
#include "engine/shape.h"
#include "engine/storage.h"
#include "ledger/access.h"
#include "ledger/names.h"

#define NO_TENSOR ((tidy_tensor){0})

/* A tensor on its way to the ledger. */
typedef struct creation {
    const char *function;
    task *work;
    ledger_birth birth;
    uint64_t new_bytes; /* none for a view */
} creation;

static inline bool begin_creation(const char *function, cell_layout layout, creation *out_draft)
{
    const thread_state *self = thread_enter();
    if (UNLIKELY(!self)) return false;
    task *work = self->current;
    layout.path = work->path;
    *out_draft =
        (creation){.function = function,
                   .work = work,
                   .birth = {.layout = layout, .kernel = work->kernel, .owner = work->owner}};
    return shape_measure(function, &layout, &out_draft->birth.bytes) == TIDY_OK;
}

static request request_of(const creation *draft)
{
    return (request){draft->birth.place, draft->birth.layout, draft->new_bytes,   1,
                     draft->birth.stack, draft->birth.kernel, draft->work->budget};
}

static bool ensure_extra(creation *draft)
{
    if (!draft->birth.extra) draft->birth.extra = mem_new(1, sizeof *draft->birth.extra);
    if (!draft->birth.extra) error_no_memory(draft->function);
    return draft->birth.extra != NULL;
}

static bool admit_slowly(creation *draft)
{
    request asked = request_of(draft);
    account *budget = draft->work->budget;
    if (draft->work->dry.tally) {
        admit_dry_request(draft->work, &asked);
        budget = dry_run_account(draft->work, draft->birth.place);
        draft->birth.flags |= TIDY_TENSOR_DRY;
    } else if (draft->birth.flags & TIDY_TENSOR_DRY) {
        return true;
    } else if (admit_request(&asked, &draft->birth.admitted) != TIDY_OK) {
        return false;
    }
    if (!budget) return true;
    if (!ensure_extra(draft)) return false;
    draft->birth.extra->budget = account_retain(budget);
    return true;
}

static inline bool admit(creation *draft, entry_frame entry)
{
    draft->birth.stack = thread_stack(entry);
    if (LIKELY(!LOAD(draft->birth.place->limited) && !draft->work->budget &&
               !draft->work->dry.tally))
        return true;
    return admit_slowly(draft);
}

static tidy_tensor abandon(creation *draft)
{
    request asked = request_of(draft);
    if (draft->birth.admitted) admit_withdraw(&asked);
    ledger_free_extra(draft->birth.extra);
    return NO_TENSOR;
}

/* No code of the host's may run between reserving a place in the task's lists, and this. */
static inline tidy_tensor finish(creation *draft, uint64_t handle, uint64_t base)
{
    task_list(draft->work, !(draft->birth.flags & TIDY_TENSOR_KEPT), (task_entry){handle, base});
    thread_leave();
    return (tidy_tensor){handle};
}

static tidy_tensor fail_for_memory(creation *draft)
{
    request asked = request_of(draft);
    (void)abandon(draft);
    (void)admit_report_refusal(&asked, false, NULL);
    return NO_TENSOR;
}

tidy_tensor tidy_tensor_new(tidy_device device_handle, tidy_dtype dtype, int rank,
                            const int64_t *dims)
{
    creation draft;
    if (!begin_creation(__func__, (cell_layout){0, dtype, rank, dims}, &draft)) return NO_TENSOR;
    device *place = draft.birth.place = shape_find_device(__func__, device_handle);
    if (UNLIKELY(!place)) return NO_TENSOR;
    if (UNLIKELY(place->kind == DEVICE_FOREIGN && !draft.work->dry.tally &&
                 !LOAD(place->allocator))) {
        error_set(TIDY_ERROR_ARGUMENT,
                  "%s: %s is another engine's device, with no allocator; note or "
                  "adopt its tensors instead",
                  __func__, place->name);
        return NO_TENSOR;
    }
    draft.new_bytes = draft.birth.bytes;
    if (UNLIKELY(!admit(&draft, ENTRY_FRAME))) return abandon(&draft);

    storage block = {0};
    bool real = !(draft.birth.flags & TIDY_TENSOR_DRY);
    if (real && UNLIKELY(!storage_take(place, draft.new_bytes, &block)))
        return fail_for_memory(&draft);
    draft.birth.data = block.data;
    if (UNLIKELY(block.mapped)) draft.birth.flags |= SLOT_MAPPED;
    if (UNLIKELY(block.allocator) && ensure_extra(&draft))
        draft.birth.extra->allocator = block.allocator;
    bool ready = (!block.allocator || draft.birth.extra) && task_reserve(draft.work, true);
    uint64_t handle = LIKELY(ready) ? ledger_add(&draft.birth) : 0;
    if (UNLIKELY(!handle)) {
        if (real) storage_give_back(block, draft.new_bytes);
        return fail_for_memory(&draft);
    }
    if (UNLIKELY(LOAD(place->paging_threshold_bytes)) && real) paging_list(place, handle);
    return finish(&draft, handle, 0);
}

tidy_tensor tidy_tensor_adopt(void *handle, tidy_deleter deleter, void *context,
                              tidy_device device_handle, tidy_dtype dtype, int rank,
                              const int64_t *dims)
{
    creation draft;
    if (!begin_creation(__func__, (cell_layout){0, dtype, rank, dims}, &draft)) return NO_TENSOR;
    draft.birth.place = shape_find_device(__func__, device_handle);
    if (!draft.birth.place) return NO_TENSOR;
    if (!handle) {
        error_set(TIDY_ERROR_ARGUMENT, "%s: the handle is NULL; did the call that made it fail?",
                  __func__);
        return NO_TENSOR;
    }
    draft.new_bytes = draft.birth.bytes;
    if (!draft.work->dry.tally) driver_take_over(handle);
    if (!admit(&draft, ENTRY_FRAME) || !ensure_extra(&draft)) return abandon(&draft);
    draft.birth.data = handle;
    draft.birth.flags |= SLOT_ADOPTED;
    draft.birth.extra->deleter = deleter;
    draft.birth.extra->deleter_context = context;
    uint64_t made = task_reserve(draft.work, true) ? ledger_add(&draft.birth) : 0;
    if (made) return finish(&draft, made, 0);
    error_no_memory(__func__);
    return abandon(&draft);
}

/* Adds a view or a pin of `base`, which may be a variable that another thread is assigning. */
static uint64_t share(const char *function, tidy_tensor base, ledger_facts facts,
                      ledger_birth *birth, entry_frame entry)
{
    for (;;) {
        uint64_t handle = ledger_add_view(facts.storage, birth);
        if (handle) return handle;
        if (ledger_alive(facts.storage)) break;
        if (ledger_peek(base.id, false, &facts)) continue;
        misuse_stale_tensor(function, base, entry);
        return 0;
    }
    error_no_memory(function);
    return 0;
}

static tidy_tensor make_view(const char *function, tidy_tensor base, uint64_t offset_bytes,
                             const tidy_dtype *dtype, int rank, const int64_t *dims,
                             entry_frame entry)
{
    ledger_facts facts;
    if (!ledger_peek(base.id, false, &facts)) {
        misuse_stale_tensor(function, base, entry);
        return NO_TENSOR;
    }
    creation draft;
    if (!begin_creation(function, (cell_layout){0, dtype ? *dtype : facts.dtype, rank, dims},
                        &draft))
        return NO_TENSOR;
    if (offset_bytes > facts.bytes || draft.birth.bytes > facts.bytes - offset_bytes) {
        error_set(TIDY_ERROR_ARGUMENT,
                  "%s: a view of %" PRIu64 " bytes at offset %" PRIu64
                  " does not fit in its base, which has %" PRIu64,
                  function, draft.birth.bytes, offset_bytes, facts.bytes);
        return NO_TENSOR;
    }
    draft.birth.place = facts.place;
    draft.birth.offset_bytes = offset_bytes;
    draft.birth.flags = TIDY_TENSOR_VIEW | (facts.buffer_flags & TIDY_TENSOR_DRY);
    if (!admit(&draft, entry)) return abandon(&draft);
    if (!task_reserve(draft.work, true)) return fail_for_memory(&draft);
    uint64_t handle = share(function, base, facts, &draft.birth, entry);
    return handle ? finish(&draft, handle, base.id) : abandon(&draft);
}

tidy_tensor tidy_tensor_view(tidy_tensor base, int rank, const int64_t *dims)
{
    return make_view(__func__, base, 0, NULL, rank, dims, ENTRY_FRAME);
}

tidy_tensor tidy_tensor_view_at(tidy_tensor base, uint64_t offset_bytes, tidy_dtype dtype, int rank,
                                const int64_t *dims)
{
    return make_view(__func__, base, offset_bytes, &dtype, rank, dims, ENTRY_FRAME);
}

/* A variable is a tensor with no buffer, and a pin beside its value's buffer that keeps that alive.
 * The pin has the variable's site, so the bytes come to count for it. */
static uint64_t pin_value(const char *function, tidy_tensor value, const ledger_birth *variable,
                          entry_frame entry)
{
    ledger_birth pin = {.layout = {.rank = 0},
                        .bytes = variable->bytes,
                        .stack = variable->stack,
                        .kernel = variable->kernel,
                        .flags = SLOT_PIN};
    ledger_facts facts;
    if (ledger_peek(value.id, false, &facts)) return share(function, value, facts, &pin, entry);
    misuse_stale_tensor(function, value, entry);
    return 0;
}

tidy_tensor tidy_variable_new(tidy_tensor initial, const char *name)
{
    tidy_tensor_info info;
    if (!ledger_describe(initial.id, &info, NULL)) {
        misuse_stale_tensor(__func__, initial, ENTRY_FRAME);
        return NO_TENSOR;
    }
    creation draft;
    if (!begin_creation(__func__, (cell_layout){0, info.dtype, info.rank, info.dims}, &draft))
        return NO_TENSOR;
    draft.birth.place = device_get(info.device.id);
    draft.birth.flags = TIDY_TENSOR_VARIABLE | TIDY_TENSOR_KEPT | (info.flags & TIDY_TENSOR_DRY);
    draft.birth.owner = (slot_owner){.task = draft.birth.owner.task};
    draft.birth.name = LEDGER_KEEPS_EVIDENCE && name ? names_child(0, name) : 0;
    if (!admit(&draft, ENTRY_FRAME) || !ensure_extra(&draft)) return abandon(&draft);
    uint64_t pin = draft.birth.extra->pin = pin_value(__func__, initial, &draft.birth, ENTRY_FRAME);
    if (!pin) return abandon(&draft);
    draft.birth.extra->name = name ? mem_copy_text(name) : NULL;
    bool ready = (!name || draft.birth.extra->name) && task_reserve(draft.work, false);
    uint64_t handle = ready ? ledger_add(&draft.birth) : 0;
    if (handle) return finish(&draft, handle, initial.id);
    release_quietly(pin, NULL);
    error_no_memory(__func__);
    return abandon(&draft);
}

static bool same_layout(const tidy_tensor_info *a, const tidy_tensor_info *b)
{
    bool same = a->dtype == b->dtype && a->rank == b->rank;
    for (int i = 0; same && i < a->rank; i++) same = a->dims[i] == b->dims[i];
    return same;
}

static tidy_status refuse_value(const tidy_tensor_info *variable, const tidy_tensor_info *value)
{
    char words[512];
    text shapes = text_over(words, sizeof words);
    text_add_shape(&shapes, tidy_dtype_name(variable->dtype), variable->rank, variable->dims);
    text_add(&shapes, ", and the value is ");
    text_add_shape(&shapes, tidy_dtype_name(value->dtype), value->rank, value->dims);
    return error_set(TIDY_ERROR_ARGUMENT, "tidy_variable_assign: the variable is %s", words);
}

tidy_status tidy_variable_assign(tidy_tensor variable, tidy_tensor value)
{
    tidy_tensor_info target;
    tidy_tensor_info source;
    uint64_t site_key = 0;
    if (!thread_enter()) return TIDY_ERROR_OUT_OF_MEMORY;
    if (!ledger_describe(variable.id, &target, &site_key))
        return misuse_stale_tensor(__func__, variable, ENTRY_FRAME);
    if (!ledger_describe(value.id, &source, NULL))
        return misuse_stale_tensor(__func__, value, ENTRY_FRAME);
    if (!(target.flags & TIDY_TENSOR_VARIABLE))
        return error_set(TIDY_ERROR_ARGUMENT, "%s: the target was not made by tidy_variable_new",
                         __func__);
    if (!same_layout(&target, &source)) return refuse_value(&target, &source);
    /* A dry run must leave the real weights as they are. */
    if (source.flags & ~target.flags & TIDY_TENSOR_DRY) {
        if (thread_self->current->dry.tally) return TIDY_OK;
        return error_set(TIDY_ERROR_NO_DATA, "%s: the value was made in a dry run", __func__);
    }
    ledger_birth like = {.bytes = target.bytes,
                         .stack = (uint32_t)target.stack.id,
                         .kernel = (uint16_t)(site_key >> 16)};
    uint64_t pin = pin_value(__func__, value, &like, ENTRY_FRAME);
    if (!pin) return tidy_last_status();
    uint64_t old_pin = ledger_swap_pin(variable.id, pin);
    release_quietly(old_pin ? old_pin : pin, ENTRY_FRAME);
    thread_leave();
    return old_pin ? TIDY_OK : misuse_stale_tensor(__func__, variable, ENTRY_FRAME);
}

tidy_status tidy_dispose(tidy_tensor tensor)
{
    ledger_remains remains;
    uint32_t stack = tensor.id ? thread_stack(ENTRY_FRAME) : 0;
    if (UNLIKELY(ledger_dispose(tensor.id, stack, &remains) == LEDGER_GONE))
        return misuse_stale_tensor(__func__, tensor, ENTRY_FRAME);
    release_remains(tensor.id, &remains, ENTRY_FRAME);
    thread_leave();
    return TIDY_OK;
}
