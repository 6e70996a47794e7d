#include "monitor/errands.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <tidyscope/memory.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "ledger/clock.h"
#include "monitor/monitor.h"
#include "report/prometheus.h"

/* Metrics take at most this part of the host's time, whatever period is asked for. */
enum { TIME_PARTS = 50 };

static atomic_uint snapshots_wanted;
static struct sigaction host_action;
static int caught_signal;

static bool metrics_failing;

static void on_signal(int number, siginfo_t *details, void *machine)
{
    snapshots_wanted = 1;
    clock_state.close_wanted = true;
    if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) return;
    if (host_action.sa_flags & SA_SIGINFO) host_action.sa_sigaction(number, details, machine);
    else host_action.sa_handler(number);
}

static void catch_signal(int number)
{
    if (number == caught_signal) return;
    struct sigaction action;
    if (caught_signal && sigaction(caught_signal, NULL, &action) == 0 &&
        action.sa_sigaction == on_signal)
        sigaction(caught_signal, &host_action, NULL);
    caught_signal = number;
    if (!number || sigaction(number, NULL, &host_action) != 0) return;
    /* A handler of the host's keeps its mask, and its choice of whether calls are restarted. */
    action = host_action;
    bool handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    action.sa_flags |= SA_SIGINFO | (handled ? 0 : SA_RESTART);
    action.sa_sigaction = on_signal;
    sigaction(number, &action, NULL);
}

void errands_apply_settings(void)
{
    catch_signal(monitor.settings.snapshot_signal);
    STORE(clock_state.errand_ns, monitor.settings.prometheus ? 1 : 0);
}

static void tell(const char *what, const char *path, int error)
{
    text line = {0};
    text_format(&line, "tidyscope: %s ", what);
    text_add_printable(&line, path);
    text_format(&line, "%s%s\n", error ? ": " : "", error ? strerror(error) : "");
    os_write_stderr(text_string(&line));
    text_destroy(&line);
}

static void write_snapshot(profile *history)
{
    text path = {0};
    int error = monitor_place_snapshot(history, "snapshot", &path);
    tell(error ? "cannot write the snapshot" : "wrote the snapshot", text_string(&path), error);
    text_destroy(&path);
}

/* A path that names one file is the main process's alone. */
static bool names_one_file(void)
{
    return text_matches(".prom$", monitor.settings.prometheus);
}

static void add_metrics_path(const profile *history, text *out_path)
{
    text_add(out_path, monitor.settings.prometheus);
    if (names_one_file()) return;
    text_format(out_path, "/tidyscope-%" PRIu64 "-%" PRIx64 ".prom", history->process.pid,
                history->process.start_unix_ns);
}

static void render_metrics(profile *history, text *out_text)
{
    profile_device_sample *devices = mem_new(history->devices.count + 1, sizeof *devices);
    for (size_t i = 0; devices && i < history->devices.count; i++) {
        tidy_memory_info now = tidy_device_memory((tidy_device){i + 1});
        devices[i] = (profile_device_sample){.tensors = now.tensors,
                                             .buffers = now.buffers,
                                             .bytes = now.bytes,
                                             .reserved_bytes = now.reserved_bytes,
                                             .high_bytes = now.peak_bytes};
    }
    report verdict;
    monitor_judge_now(history, &verdict);
    if (devices)
        prometheus_render_present(&verdict, &(prometheus_present){os_unix_time_ns(), devices},
                                  out_text);
    out_text->failed |= !devices;
    report_destroy(&verdict);
    mem_free(devices);
}

static bool has_metrics(const profile *history)
{
    return monitor.settings.prometheus && profile_observed(history) &&
           !(history->process.forked && names_one_file());
}

static void write_metrics(profile *history)
{
    text path = {0};
    text content = {0};
    add_metrics_path(history, &path);
    render_metrics(history, &content);
    int error = names_one_file() ? 0 : file_make_directory(monitor.settings.prometheus, NULL);
    if (!error) error = path.failed ? ENOMEM : file_publish(text_string(&path), &content);
    if (error && !metrics_failing) tell("cannot write the metrics to", text_string(&path), error);
    metrics_failing = error != 0;
    text_destroy(&content);
    text_destroy(&path);
}

void errands_run(profile *history)
{
    if (atomic_exchange(&snapshots_wanted, 0)) write_snapshot(history);
    uint64_t due_ns = LOAD(clock_state.errand_ns);
    uint64_t start_ns = due_ns ? os_time_ns() : 0;
    if (!due_ns || start_ns < due_ns) return;
    if (!profile_observed(history)) return;
    if (has_metrics(history)) write_metrics(history);
    uint64_t period_ns = monitor.settings.prometheus_period_ns;
    uint64_t fair_ns = period_ns ? (os_time_ns() - start_ns) * TIME_PARTS : 0;
    STORE(clock_state.errand_ns, start_ns + (fair_ns > period_ns ? fair_ns : period_ns));
}

/* A write, so that it is ordered after the close's own. */
void errands_remind(void)
{
    if (atomic_fetch_add(&snapshots_wanted, 0)) STORE(clock_state.close_wanted, true);
}

/* A process's own file would otherwise be scraped for ever. */
void errands_finish(profile *history)
{
    STORE(clock_state.errand_ns, 0);
    if (atomic_exchange(&snapshots_wanted, 0)) write_snapshot(history);
    if (!has_metrics(history)) return;
    if (names_one_file()) {
        write_metrics(history);
        return;
    }
    text path = {0};
    add_metrics_path(history, &path);
    if (!path.failed) unlink(path.data);
    text_destroy(&path);
}

void errands_forget_parent(void)
{
    snapshots_wanted = 0;
    STORE(clock_state.errand_ns, monitor.settings.prometheus ? 1 : 0);
}
