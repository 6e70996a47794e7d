#include "engine/task.h"

#include "engine/dry_run.h"
#include "engine/error.h"
#include "engine/misuse.h"
#include "engine/profile.h"
#include "engine/sweep.h"
#include "ledger/access.h"
#include "ledger/names.h"

enum { MAX_TASKS = 1 << TASK_INDEX_BITS };

lock task_guard;
static task *_Atomic tasks[MAX_TASKS];
static uint32_t task_count;
static task *free_tasks;
static uint64_t last_serial;

static task *take_free_task(void)
{
    task *work = free_tasks;
    if (work) {
        free_tasks = work->next_free;
        return work;
    }
    work = task_count < MAX_TASKS ? mem_new_permanent(sizeof *work) : NULL;
    if (!work) return NULL;
    work->last_frame = task_count;
    tasks[task_count++] = work;
    return work;
}

task *task_new(const char *name, bool of_thread)
{
    uint32_t name_id = name ? names_child(0, name) : 0;
    lock_take(&task_guard);
    task *work = take_free_task();
    if (work) {
        if ((uint32_t)++last_serial == 0) last_serial++;
        task_set_owner(work, (slot_owner){.task = (uint32_t)last_serial});
        work->name = name_id;
        work->of_thread = of_thread;
        work->claimed = of_thread;
        work->handle = last_serial << TASK_INDEX_BITS | work->last_frame % MAX_TASKS;
    }
    lock_drop(&task_guard);
    return work;
}

task *task_of_handle(uint64_t handle)
{
    return handle >= MAX_TASKS ? tasks[handle % MAX_TASKS] : NULL;
}

const char *task_title(const task *work)
{
    lock_take(&task_guard);
    const char *unnamed = work->of_thread ? "(a thread's own)" : "(unnamed)";
    const char *title = work->name ? names_text(work->name) : unnamed;
    lock_drop(&task_guard);
    return title;
}

void task_unclaim(task *work)
{
    atomic_store_explicit(&work->claimed, false, memory_order_release);
}

bool task_make_room(task *work, task_entries *list)
{
    frame_kind kind = list == &work->owned ? FRAME_SCOPE : FRAME_KERNEL;
    /* A scope that is ending holds a place in the list. */
    if (!work->sweeps) {
        size_t kept = 0;
        size_t next_frame = 0;
        for (size_t at = 0; at <= list->count; at++) {
            for (; next_frame < work->frames.count; next_frame++) {
                frame *open = &work->frames.items[next_frame];
                if (open->kind == kind && open->first > at) break;
                if (open->kind == kind) open->first = kept;
            }
            if (at < list->count && ledger_alive(list->items[at].handle))
                list->items[kept++] = list->items[at];
        }
        list->count = kept;
    }
    return array_reserve(list, list->count + list->count / 4 + 16) || list->count < list->capacity;
}

/* A tensor that is passed to and fro is listed anew each time, and its last entry is enough. */
static void forget_repeats(task_entries *owned)
{
    map seen = {0};
    for (size_t at = owned->count; at-- > 0;) {
        uint64_t repeated = 0;
        (void)map_put(&seen, owned->items[at].handle, 1, &repeated);
        if (repeated) owned->items[at].handle = 0;
    }
    map_destroy(&seen);
}

void task_read_mail(task *work)
{
    lock_take(&task_guard);
    ledger_handles mail = work->inbox;
    work->inbox = (ledger_handles){0};
    work->has_mail = false;
    lock_drop(&task_guard);
    for (size_t i = 0; i < mail.count; i++) {
        if (work->owned.count == work->owned.capacity && !work->sweeps)
            forget_repeats(&work->owned);
        bool listed = task_reserve(work, true);
        slot_owner owner = listed ? work->owner : (slot_owner){.task = work->owner.task};
        if (ledger_give(mail.items[i], owner, true) && owner.depth)
            work->owned.items[work->owned.count++] = (task_entry){mail.items[i], 0};
    }
    array_destroy(&mail);
}

void task_drop_budgets(task *work, const account *last)
{
    while (work->budget && (last || work->budget->retired)) {
        account *innermost = work->budget;
        if (innermost == last) last = NULL;
        innermost->retired = true;
        work->budget = innermost->parent;
        account_release(innermost);
    }
}

static void free_task(task *work)
{
    /* Watches may outlast their task. */
    for (account *left = work->budget; left; left = work->budget) {
        work->budget = left->parent;
        account_release(left);
    }
    profile_abandon_all(work);
    dry_run_discard(work);
    array_destroy(&work->frames);
    array_destroy(&work->owned);
    array_destroy(&work->made);
    lock_take(&task_guard);
    work->handle = 0;
    lock_drop(&task_guard);
    task_read_mail(work);
    lock_take(&task_guard);
    work->next_free = free_tasks;
    free_tasks = work;
    lock_drop(&task_guard);
}

static tidy_status report_left_open(const task *work, entry_frame entry)
{
    const frame *open = frame_innermost_blocker(work, 0);
    if (!open) return TIDY_OK;
    misuse mistake = {TIDY_ERROR_ORDER, "end it on every way out, for example with TIDY_SCOPE",
                      work->path,       work->kernel,
                      open->began_at,   entry};
    if (work->of_thread)
        return misuse_report(&mistake, "a thread ended with %s '%s' still open",
                             frame_kind_name(open->kind), frame_title(open));
    return misuse_report(&mistake, "task '%s' was disposed of with %s '%s' still open",
                         task_title(work), frame_kind_name(open->kind), frame_title(open));
}

/* Other threads may still use what the scopes own, so that is left alive. */
void task_end_with_thread(task *work)
{
    (void)report_left_open(work, NULL);
    task_read_mail(work);
    for (size_t i = 0; i < work->owned.count; i++)
        ledger_disown(work->owned.items[i].handle, work->owner.task);
    work->owned.count = work->made.count = 0;
    while (work->frames.count) frame_remove(work, work->frames.count - 1);
    free_task(work);
}

tidy_task tidy_task_new(const char *name)
{
    const task *work = thread_enter() ? task_new(name, false) : NULL;
    if (!work)
        error_set(TIDY_ERROR_LIMIT, "tidy_task_new: out of memory, or over %d tasks", MAX_TASKS);
    return (tidy_task){work ? LOAD(work->handle) : 0};
}

tidy_task tidy_task_current(void)
{
    const thread_state *self = thread_enter();
    return (tidy_task){self ? LOAD(self->current->handle) : 0};
}

static tidy_status stale_task(const char *function, tidy_task handle, entry_frame entry)
{
    if (!handle.id) return error_set(TIDY_ERROR_STALE, "%s was given a null task", function);
    misuse mistake = {.status = TIDY_ERROR_STALE,
                      .hint = "dispose of a task once, after its last use",
                      .entry = entry};
    return misuse_report(&mistake, "%s was given a task that was disposed of", function);
}

/* Gives this thread the sole use of a task. */
static tidy_status claim(const char *function, tidy_task handle, entry_frame entry, task **out_work)
{
    task *work = *out_work = task_of_handle(handle.id);
    if (!work || work->handle != handle.id) return stale_task(function, handle, entry);
    if (work == thread_self->own || work == thread_self->current) return TIDY_OK;
    if (atomic_exchange_explicit(&work->claimed, true, memory_order_acquire)) {
        misuse mistake = {.status = TIDY_ERROR_ORDER,
                          .hint = "switch the other thread away from the task first",
                          .entry = entry};
        return misuse_report(&mistake, "%s: task '%s' is in use by another thread", function,
                             task_title(work));
    }
    if (work->handle == handle.id) return TIDY_OK;
    task_unclaim(work);
    return stale_task(function, handle, entry);
}

tidy_task tidy_task_switch(tidy_task next)
{
    thread_state *self = thread_enter();
    task *work = NULL;
    if (!self || claim(__func__, next, ENTRY_FRAME, &work) != TIDY_OK) return (tidy_task){0};
    task *previous = self->current;
    tidy_task handle = {LOAD(previous->handle)};
    self->current = work;
    if (previous != work && previous != self->own) task_unclaim(previous);
    return handle;
}

tidy_status tidy_task_dispose(tidy_task handle)
{
    thread_state *self = thread_enter();
    if (!self) return TIDY_ERROR_OUT_OF_MEMORY;
    task *work = NULL;
    tidy_status status = claim(__func__, handle, ENTRY_FRAME, &work);
    if (status != TIDY_OK) return status;
    if (work == self->own || work->sweeps) {
        if (work != self->own && work != self->current) task_unclaim(work);
        return error_set(TIDY_ERROR_ARGUMENT, "%s: %s", __func__,
                         work == self->own ? "a thread's own task ends with the thread"
                                           : "one of the task's scopes is ending");
    }
    if (self->current == work) self->current = self->own;
    status = report_left_open(work, ENTRY_FRAME);
    sweep_unwind(work, 0, true, ENTRY_FRAME);
    free_task(work);
    thread_leave();
    return status;
}

tidy_status tidy_tensor_give(tidy_tensor tensor, tidy_task handle)
{
    const thread_state *self = thread_enter();
    if (!self) return TIDY_ERROR_OUT_OF_MEMORY;
    task *work = task_of_handle(handle.id);
    if (!work || work->handle != handle.id) return stale_task(__func__, handle, ENTRY_FRAME);
    if (!ledger_alive(tensor.id)) return misuse_stale_tensor(__func__, tensor, ENTRY_FRAME);
    /* A task that only ever passes its gifts on must empty its inbox too. */
    if (LOAD(self->current->has_mail)) task_read_mail(self->current);
    uint32_t serial = (uint32_t)(handle.id >> TASK_INDEX_BITS);
    slot_owner theirs = task_owner(work);
    slot_owner owner = {.task = serial,
                        .path = theirs.path,
                        .depth = theirs.depth ? SLOT_IN_TRANSIT : SLOT_NO_OWNER};
    if (!ledger_give(tensor.id, owner, false) || !theirs.depth) return TIDY_OK;

    lock_take(&task_guard);
    bool sent = work->handle == handle.id && ledger_list_handle(&work->inbox, tensor.id);
    if (sent) work->has_mail = true;
    lock_drop(&task_guard);
    if (sent) return TIDY_OK;
    (void)ledger_give(tensor.id, (slot_owner){.task = serial}, true);
    return work->handle == handle.id ? error_no_memory(__func__)
                                     : stale_task(__func__, handle, ENTRY_FRAME);
}

tidy_status tidy_tensor_detach(tidy_tensor tensor)
{
    const thread_state *self = thread_enter();
    if (!self) return TIDY_ERROR_OUT_OF_MEMORY;
    if (ledger_give(tensor.id, (slot_owner){.task = self->current->owner.task}, false))
        return TIDY_OK;
    return ledger_alive(tensor.id) ? TIDY_OK : misuse_stale_tensor(__func__, tensor, ENTRY_FRAME);
}
