#include "monitor/monitor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/os.h"
#include "engine/device.h"
#include "ledger/context.h"
#include "ledger/ring.h"
#include "monitor/errands.h"
#include "monitor/identity.h"
#include "monitor/lifetimes.h"
#include "monitor/losses.h"
#include "monitor/process.h"
#include "monitor/warnings.h"
#include "record/snapshot.h"
#include "stack/capture.h"

monitor_state monitor;

typedef struct job {
    void (*work)(profile *history, void *context);
    void *context;
    bool done;
    warning_batch warnings;
} job;

static void run_job(void *context)
{
    job *task = context;
    profile *history = history_lock();
    if (!history) return;
    process_start(history);
    task->work(history, task->context);
    errands_remind();
    task->warnings = warnings_take();
    task->done = true;
    history_unlock();
}

bool monitor_run(void (*work)(profile *history, void *context), void *context)
{
    job task = {.work = work, .context = context};
    os_call_sheltered(run_job, &task);
    warnings_deliver(&task.warnings);
    return task.done;
}

static bool has_something_to_record(const profile *history)
{
    if (profile_observed(history)) return true;
    if (history->process.forked) return false;
    bool gaps = history->context.losses.count > 0;
    for (size_t i = 0; i < history->context.probes.count; i++)
        gaps |= history->context.probes.items[i].coverage != TIDY_COVERAGE_FULL;
    return gaps;
}

/* Returns 0 or an errno. */
static int write_recording(profile *history, bool whole, const uint32_t *changed, size_t count)
{
    if (!monitor.writer) {
        process_describe(history);
        monitor.writer = record_open(monitor.settings.output, history);
        if (!monitor.writer) return errno;
        changed = NULL;
    }
    return whole ? record_rewrite(monitor.writer, history)
                 : record_append(monitor.writer, history, changed, count);
}

void monitor_record(profile *history, bool whole)
{
    size_t count = 0;
    const uint32_t *changed = history_take_changed(&count);
    losses_hear_children(history);
    bool wanted = monitor.settings.output && has_something_to_record(history);
    if (wanted && !monitor.recording_failed) {
        int error = write_recording(history, whole, changed, count);
        if (error) losses_give_up_recording(history, error);
    } else if (wanted && whole) {
        /* What stood in the way may have passed, and the history is all still here. */
        record_forget_failure(monitor.writer);
        (void)write_recording(history, true, NULL, 0);
    }
    losses_tell(history);
}

void monitor_end_warmup(profile *history)
{
    monitor.warming_up = false;
    monitor.settings.warmup_manual = false;
    monitor.settings.warmup_steps = monitor.settings.warmup_ns = 0;
    history->context.warmup_interval = profile_last_interval(history).id;
    history->context.revision = ++history->revision;
}

void monitor_review(profile *history)
{
    const options *settings = &monitor.settings;
    profile_interval now = profile_last_interval(history);
    if ((settings->warmup_steps && now.step >= settings->warmup_steps) ||
        (settings->warmup_ns && now.time_ns >= settings->warmup_ns))
        monitor_end_warmup(history);
    if (settings->warmup_steps) history_close_by_step(settings->warmup_steps);
    if (settings->warn && !monitor.warming_up) warnings_review(history);
    monitor_record(history, false);
}

void monitor_resolve_stack(profile *history, uint32_t stack)
{
    process_describe(history);
    uint64_t process_bytes = history_process_bytes();
    if (!monitor.resolver) monitor.resolver = symbols_open();
    if (stack) symbols_resolve_stack(monitor.resolver, &history->stacks, stack);
    history_discount_since(process_bytes);
}

void monitor_resolve_all(profile *history)
{
    monitor_resolve_stack(history, 0);
    uint64_t process_bytes = history_process_bytes();
    symbols_resolve_all(monitor.resolver, &history->stacks);
    history_discount_since(process_bytes);
}

void monitor_judge_now(profile *history, report *out_report)
{
    profile_state state = history->state;
    monitor_resolve_all(history);
    if (state == PROFILE_OPEN) history->state = PROFILE_SNAPSHOT;
    report_build(history, 1, out_report);
    history->state = state;
}

/* Most symbols are read before the other threads are stopped. */
int monitor_write_snapshot(profile *history, const char *path)
{
    history_close(false);
    monitor_resolve_all(history);
    history_freeze();
    lifetimes_gather(history);
    monitor_resolve_all(history);
    profile_state state = history->state;
    history->state = PROFILE_SNAPSHOT;
    int error = snapshot_write(path, history, history_each_tensor);
    history->state = state;
    profile_clear_lifetimes(history);
    history_thaw();
    if (!monitor.finished) monitor_record(history, false);
    return error;
}

int monitor_place_snapshot(profile *history, const char *occasion, text *out_path)
{
    const char *directory = monitor.settings.output;
    if (!directory) directory = secure_getenv("TMPDIR");
    if (!directory || !*directory) directory = "/tmp";
    text_format(out_path, "%s/tidyscope-%s-%" PRIu64 "-", directory, occasion,
                history->process.pid);
    file_add_unique_word(out_path);
    text_add(out_path, ".json");
    int error = out_path->failed ? ENAMETOOLONG : file_make_directory(directory, NULL);
    return error ? error : monitor_write_snapshot(history, text_string(out_path));
}

/* Now, while the process's parents are alive and before it forks. */
static void name_own_run(profile *history)
{
    if (!monitor.settings.output || monitor.settings.run_id || history->process.run) return;
    char storage[64];
    text name = text_over(storage, sizeof storage);
    identity_add_run(&name);
    history->process.run = intern_text(&history->texts, storage);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
extern int __asan_address_is_poisoned(const volatile void *address) __attribute__((weak));

/* AddressSanitizer holds on to what was freed, which would be reported as `untracked`. */
static bool is_sanitized(void)
{
    return __asan_address_is_poisoned != NULL;
}

void monitor_apply_settings(profile *history)
{
    const options *settings = &monitor.settings;
    bool applied = true;
    stack_set_depth((uint32_t)settings->depth);
    os_guard_stderr(!settings->follow_stderr);
    stack_set_verify(settings->verify_stacks);
    history_ignore_process(!settings->process_memory || is_sanitized());
    monitor.warming_up |= settings->warmup_manual || settings->warmup_steps || settings->warmup_ns;
    for (size_t i = 0; i < settings->skips.count; i++)
        applied &= context_add_skip(history, settings->skips.items[i]);
    for (size_t i = 0; i < settings->expects.count; i++) {
        const options_bound *bound = &settings->expects.items[i];
        applied &= context_add_bound(
            history, (profile_bound){bound->pattern, bound->max_bytes, bound->max_tensors});
    }
    for (size_t i = 0; i < settings->budgets.count; i++) {
        const options_bound *bound = &settings->budgets.items[i];
        applied &= device_preset_budget(bound->pattern, bound->max_bytes, bound->max_tensors);
    }
    if (!ring_resize(settings->events))
        context_add_remark(history, "there was no memory for the ring of events");
    errands_apply_settings();
    name_own_run(history);
    if (!applied) context_add_loss(history, "there was no memory to apply the options");
}
