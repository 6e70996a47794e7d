/* `untracked`: the process keeps growing, and no tracked layer explains it. */
#include <math.h>

#include "diagnose/forecast.h"
#include "diagnose/level.h"

/* Heaps grow by pages and arenas, so small rises mean nothing. */
enum { LEAST_RISE_BYTES = 4 << 20, LEAST_RISES = 10 };

typedef struct footprint {
    double *tracked; /* the most that all devices have held or reserved so far */
    double *amounts;
    double *occasions;
    uint64_t *curve;
} footprint;

/* Any device may be backed by host memory, as a simulated one is, so all of them count. */
static bool add_tracked(const profile *evidence, const footprint *process)
{
    for (uint32_t device = 1; device <= evidence->devices.count; device++) {
        if (evidence->devices.items[device - 1].samples.count == 0) continue;
        profile_device_sample *samples = series_of_device(evidence, device);
        if (!samples) return false;
        double most = 0;
        for (size_t i = 0; i < evidence->intervals.count; i++) {
            most = fmax(
                most, fmax((double)samples[i].high_bytes, (double)samples[i].high_reserved_bytes));
            process->tracked[i] += most;
        }
        mem_free(samples);
    }
    return true;
}

static void describe(diagnosis *work, const footprint *process, const level_trend *course)
{
    finding *found = diagnosis_add(work, TIDY_FINDING_UNTRACKED);
    if (!found) return;
    level_set_rate(course, found);
    found->bytes = (uint64_t)course->window.amount;
    diagnosis_set_curve(found, "process", process->curve, work->evidence->intervals.count);
    for (uint32_t device = 1; device <= work->evidence->devices.count; device++) {
        if (!diagnosis_device(work, device)->host) continue;
        found->device = diagnosis_device(work, device)->name;
        if (course->by_steps)
            forecast_level(work, device, process->curve, course->window.first, course->iterations,
                           found);
    }
    text words = {0};
    text_add(&words, "the process has grown by ");
    text_add_bytes(&words, found->bytes);
    text_add(&words, " that no tensor or pool explains");
    if (course->by_steps) {
        text_add(&words, ", rising ");
        diagnosis_describe_rate(found, &words);
    } else {
        found->bytes_per_step = 0;
    }
    found->title = diagnosis_take(work, &words);
    found->hint = diagnosis_copy(
        work, "something beneath the tensors is growing, such as strings, graphs or the "
              "program's own heap: look for it with a heap profiler");
}

static void judge_process(diagnosis *work, const footprint *process)
{
    const profile *evidence = work->evidence;
    size_t count = evidence->intervals.count;
    /* The floor of what is unexplained, seen from the end of the work: memory that came back is no
     * rise. */
    size_t last = count - 1;
    while (last > 0 &&
           evidence->intervals.items[last].tick == evidence->intervals.items[last - 1].tick &&
           evidence->intervals.items[last].step == evidence->intervals.items[last - 1].step)
        last--;
    if (last > 0 && evidence->state == PROFILE_CLOSED) last--;
    double floor = INFINITY;
    for (size_t i = count; i-- > 0;) {
        process->curve[i] = evidence->intervals.items[i].process_bytes;
        if (i > last || !process->curve[i]) continue;
        double unexplained = fmin(floor, (double)process->curve[i] - process->tracked[i]);
        if (isfinite(floor)) process->amounts[i + 1] = floor - unexplained;
        floor = unexplained;
    }
    /* Intervals differ in length, so a rise counts for as many occasions as it has parts. */
    double total = 0;
    for (size_t i = 0; i < count; i++) total += process->amounts[i];
    for (size_t i = 0; total > 0 && i < count; i++) {
        profile_interval start = series_start_of(evidence, i);
        double share = (double)(evidence->intervals.items[i].tick - start.tick) /
                       fmax((double)evidence->intervals.items[last].tick, 1);
        process->occasions[i] = fmin(process->amounts[i] / total, 4 * share) * 256;
    }
    level_trend course = level_judge(work, process->amounts, process->occasions, LEAST_RISES);
    if (course.window.verdict == RISE_STEADY && course.window.amount >= LEAST_RISE_BYTES)
        describe(work, process, &course);
}

void untracked_find(diagnosis *work)
{
    size_t count = work->evidence->intervals.count;
    if (count < LEAST_RISES) return;
    footprint process = {mem_new(count, sizeof(double)), mem_new(count, sizeof(double)),
                         mem_new(count, sizeof(double)), mem_new(count, sizeof(uint64_t))};
    if (process.tracked && process.amounts && process.occasions && process.curve &&
        add_tracked(work->evidence, &process))
        judge_process(work, &process);
    else work->findings->failed = true;
    mem_free(process.tracked);
    mem_free(process.amounts);
    mem_free(process.occasions);
    mem_free(process.curve);
}
