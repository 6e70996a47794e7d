#include "engine/frame.h"

#include "engine/error.h"
#include "engine/misuse.h"
#include "engine/profile.h"
#include "engine/release.h"
#include "ledger/names.h"

enum { MAX_SCOPE_DEPTH = SLOT_IN_TRANSIT - 1 };

const char *frame_kind_name(frame_kind kind)
{
    static const char *const names[] = {"scope", "kernel", "label"};
    return names[kind];
}

static const char *title_of(uint32_t name)
{
    return name ? names_text(name) : "(unnamed)";
}

const char *frame_title(const frame *open)
{
    return title_of(open->name);
}

static void set_owner(task *work, uint32_t path, int depth_change)
{
    work->owner.path = (uint16_t)path;
    work->owner.depth = (uint16_t)(work->owner.depth + depth_change);
    /* Other threads tell by this whether any scope is open. */
    STORE(work->owner_path, path | (work->owner.depth ? 1U << 16 : 0));
}

frame *frame_push(const char *function, frame_kind kind, const char *name, const void *began_at)
{
    thread_state *self = thread_enter();
    if (UNLIKELY(!self)) return NULL;
    task *work = self->current;
    if (UNLIKELY(LOAD(work->has_mail))) task_read_mail(work);
    if (UNLIKELY(work->owner.depth == MAX_SCOPE_DEPTH)) {
        error_set(TIDY_ERROR_LIMIT, "%s: %d scopes are open in this task; is one never ended?",
                  function, MAX_SCOPE_DEPTH);
        return NULL;
    }
    if (UNLIKELY(!array_reserve(&work->frames, work->frames.count + 1))) {
        error_no_memory(function);
        return NULL;
    }
    size_t index = work->frames.count++;
    frame *open = &work->frames.items[index];
    *open = (frame){.handle = work->last_frame += 1U << TASK_INDEX_BITS,
                    .kind = kind,
                    .outer_kernel = work->kernel,
                    .outer_owner_path = work->owner.path,
                    .first = kind == FRAME_SCOPE ? work->owned.count : work->made.count,
                    .began_at = began_at};
    if (!name || !*name) name = "(unnamed)";
    if (kind == FRAME_KERNEL) work->kernel = open->name = names_child(0, name);
    else if (LEDGER_KEEPS_EVIDENCE) work->path = open->name = names_child(work->path, name);
    if (kind == FRAME_SCOPE) set_owner(work, work->path, 1);
    if (LEDGER_KEEPS_EVIDENCE && index < TASK_SIGNPOSTS) {
        STORE(work->signposts[index].handle, open->handle);
        STORE(work->signposts[index].began_at, began_at);
        STORE(work->signposts[index].name, open->name);
    }
    return open;
}

static tidy_status report_not_open(const char *function, frame_kind kind, uint64_t handle,
                                   entry_frame entry)
{
    const char *what = frame_kind_name(kind);
    if (!handle) return error_set(TIDY_ERROR_STALE, "%s was given a null %s", function, what);
    const task *home = task_of_handle(handle);
    misuse mistake = {.status = TIDY_ERROR_STALE, .hint = "end it once", .entry = entry};
    for (size_t i = 0; home && i < TASK_SIGNPOSTS; i++) {
        if (LOAD(home->signposts[i].handle) != handle) continue;
        mistake.began_at = LOAD(home->signposts[i].began_at);
        mistake.path = LOAD(home->signposts[i].name);
    }
    const char *title = mistake.path ? names_text(mistake.path) : "?";
    if (kind == FRAME_KERNEL) {
        mistake.kernel = mistake.path;
        mistake.path = 0;
    }
    if (!home || home == thread_self->current || !home->handle)
        return misuse_report(&mistake,
                             "%s: %s '%s' is not open; it has ended already, or never began",
                             function, what, title);
    mistake.status = TIDY_ERROR_ORDER;
    mistake.hint =
        "switch back to the task that began it, with tidy_task_switch, before you end it";
    return misuse_report(&mistake,
                         "%s: %s '%s' belongs to task '%s', and task '%s' tried to end it",
                         function, what, title, task_title(home), task_title(thread_self->current));
}

tidy_status frame_find(const char *function, frame_kind kind, uint64_t handle, entry_frame entry,
                       size_t *out_index)
{
    const thread_state *self = thread_enter();
    if (UNLIKELY(!self)) return TIDY_ERROR_OUT_OF_MEMORY;
    task *work = self->current;
    if (UNLIKELY(LOAD(work->has_mail))) task_read_mail(work);
    for (size_t index = work->frames.count; index-- > 0;) {
        *out_index = index;
        if (work->frames.items[index].handle == handle && work->frames.items[index].kind == kind)
            return TIDY_OK;
    }
    return report_not_open(function, kind, handle, entry);
}

const frame *frame_innermost_blocker(const task *work, size_t index)
{
    for (size_t at = work->frames.count; at-- > index;)
        if (work->frames.items[at].kind != FRAME_LABEL) return &work->frames.items[at];
    return NULL;
}

tidy_status frame_check_order(const task *work, size_t index, entry_frame entry)
{
    const frame *inner = frame_innermost_blocker(work, index + 1);
    if (LIKELY(!inner)) return TIDY_OK;
    const frame *outer = &work->frames.items[index];
    misuse mistake = {TIDY_ERROR_ORDER,
                      "end the inner one first, on every way out; work that is interleaved needs a "
                      "task for each strand",
                      work->path,
                      work->kernel,
                      inner->began_at,
                      entry};
    return misuse_report(&mistake,
                         "%s '%s' was ended out of order: %s '%s' inside it is still open",
                         frame_kind_name(outer->kind), frame_title(outer),
                         frame_kind_name(inner->kind), frame_title(inner));
}

/* Frames that were inside the one that was removed get their paths anew. */
static void renew_paths(task *work, size_t index)
{
    work->path = 0;
    for (size_t at = index; at-- > 0 && !work->path;)
        if (work->frames.items[at].kind != FRAME_KERNEL) work->path = work->frames.items[at].name;
    for (size_t at = index; at < work->frames.count; at++) {
        frame *open = &work->frames.items[at];
        if (open->kind != FRAME_KERNEL && open->name)
            work->path = open->name = names_child(work->path, names_leaf(open->name));
    }
}

void frame_remove(task *work, size_t index)
{
    frame closed = work->frames.items[index];
    for (size_t at = index + 1; at < work->frames.count; at++)
        work->frames.items[at - 1] = work->frames.items[at];
    work->frames.count--;
    if (closed.kind == FRAME_KERNEL) {
        work->kernel = closed.outer_kernel;
        if (closed.checked && --work->checked_kernels == 0) work->made.count = 0;
        if (UNLIKELY(work->profiles)) profile_drop_kernel(work, closed.handle);
        return;
    }
    if (LEDGER_KEEPS_EVIDENCE) renew_paths(work, index);
    if (closed.kind == FRAME_SCOPE) set_owner(work, closed.outer_owner_path, -1);
    if (UNLIKELY(closed.budget)) task_drop_budgets(work, closed.budget);
}

void frame_owners(const task *work, size_t index, slot_owner *out_own, slot_owner *out_parent)
{
    *out_own = work->owner;
    for (size_t at = work->frames.count - 1; at > index; at--) {
        if (work->frames.items[at].kind != FRAME_SCOPE) continue;
        out_own->depth--;
        out_own->path = (uint16_t)work->frames.items[at].outer_owner_path;
    }
    *out_parent = (slot_owner){out_own->task, (uint16_t)work->frames.items[index].outer_owner_path,
                               (uint16_t)(out_own->depth - 1)};
}

/* The newest tensor goes first. The frame is gone before any deleter runs, and entries are taken
 * one at a time, so a deleter may use the library. */
void frame_end_scope(task *work, size_t index, entry_frame entry)
{
    slot_owner scope = work->owner;
    size_t first = work->frames.items[index].first;
    frame_remove(work, index);
    uint32_t stack = 0;
    if (LEDGER_KEEPS_EVIDENCE)
        STORE(shard_of_thread->scope_ends, LOAD(shard_of_thread->scope_ends) + 1);
    work->sweeps++;
    while (work->owned.count > first) {
        task_entry last = *array_last(&work->owned);
        if (!stack && ledger_alive(last.handle)) stack = thread_stack(entry);
        ledger_remains remains;
        ledger_outcome outcome = ledger_dispose_owned(last.handle, scope, stack, &remains);
        if (outcome == LEDGER_ESCAPED) {
            *array_last(&work->owned) = work->owned.items[first];
            work->owned.items[first++] = last;
            continue;
        }
        work->owned.count--;
        if (outcome == LEDGER_DISPOSED) release_remains(last.handle, &remains, entry);
    }
    work->sweeps--;
}

void frame_unwind(task *work, size_t index, bool labels_too, entry_frame entry)
{
    if (LOAD(work->has_mail)) task_read_mail(work);
    for (const frame *open; (open = frame_innermost_blocker(work, index));) {
        size_t at = (size_t)(open - work->frames.items);
        if (open->kind == FRAME_SCOPE) frame_end_scope(work, at, entry);
        else frame_remove(work, at);
    }
    while (labels_too && work->frames.count > index) frame_remove(work, work->frames.count - 1);
}
