/* Making and disposing of owned tensors and views. */
#include <inttypes.h>

#include <tidyscope/probe.h>

#include "engine/creation.h"
#include "engine/misuse.h"
#include "engine/paging.h"
#include "engine/release.h"
#include "engine/storage.h"

tidy_tensor tidy_tensor_new(tidy_device device_handle, tidy_dtype dtype, int rank,
                            const int64_t *dims)
{
    creation draft;
    if (!creation_begin(__func__, (cell_layout){0, dtype, rank, dims}, &draft)) return NO_TENSOR;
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
    if (UNLIKELY(!creation_admit(&draft, ENTRY_FRAME))) return creation_abandon(&draft);

    storage block = {0};
    bool real = !(draft.birth.flags & TIDY_TENSOR_DRY);
    if (real && UNLIKELY(!storage_take(place, draft.new_bytes, &block)))
        return creation_fail_for_memory(&draft);
    draft.birth.data = block.data;
    if (UNLIKELY(block.mapped)) draft.birth.flags |= SLOT_MAPPED;
    if (UNLIKELY(block.allocator) && creation_ensure_extra(&draft))
        draft.birth.extra->allocator = block.allocator;
    bool ready = (!block.allocator || draft.birth.extra) && task_reserve(draft.work, true);
    uint64_t handle = LIKELY(ready) ? ledger_add(&draft.birth) : 0;
    if (UNLIKELY(!handle)) {
        if (real) storage_give_back(block, draft.new_bytes);
        return creation_fail_for_memory(&draft);
    }
    if (UNLIKELY(LOAD(place->paging_threshold_bytes)) && real) paging_list(place, handle);
    return creation_finish(&draft, handle, 0);
}

tidy_tensor tidy_tensor_adopt(void *handle, tidy_deleter deleter, void *context,
                              tidy_device device_handle, tidy_dtype dtype, int rank,
                              const int64_t *dims)
{
    creation draft;
    if (!creation_begin(__func__, (cell_layout){0, dtype, rank, dims}, &draft)) return NO_TENSOR;
    draft.birth.place = shape_find_device(__func__, device_handle);
    if (!draft.birth.place) return NO_TENSOR;
    if (!handle) {
        error_set(TIDY_ERROR_ARGUMENT, "%s: the handle is NULL; did the call that made it fail?",
                  __func__);
        return NO_TENSOR;
    }
    draft.new_bytes = draft.birth.bytes;
    if (deleter && !draft.work->dry.tally) (void)tidy_driver_cover(handle);
    if (!creation_admit(&draft, ENTRY_FRAME) || !creation_ensure_extra(&draft))
        return creation_abandon(&draft);
    draft.birth.data = handle;
    draft.birth.flags |= SLOT_ADOPTED;
    draft.birth.extra->deleter = deleter;
    draft.birth.extra->deleter_context = context;
    uint64_t made = task_reserve(draft.work, true) ? ledger_add(&draft.birth) : 0;
    if (made) return creation_finish(&draft, made, 0);
    error_no_memory(__func__);
    return creation_abandon(&draft);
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
    if (!creation_begin(function, (cell_layout){0, dtype ? *dtype : facts.dtype, rank, dims},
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
    if (!creation_admit(&draft, entry)) return creation_abandon(&draft);
    if (!task_reserve(draft.work, true)) return creation_fail_for_memory(&draft);
    uint64_t handle = creation_share(function, base, facts, &draft.birth, entry);
    return handle ? creation_finish(&draft, handle, base.id) : creation_abandon(&draft);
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
