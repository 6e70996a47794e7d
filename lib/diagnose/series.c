#include "diagnose/series.h"

#include <math.h>

profile_interval series_start_of(const profile *evidence, size_t index)
{
    return index ? evidence->intervals.items[index - 1] : (profile_interval){0};
}

size_t series_first_judged(const profile *evidence)
{
    uint64_t warmup = evidence->context.warmup_interval;
    size_t index = profile_interval_index(evidence, warmup);
    return warmup && index < evidence->intervals.count ? index + 1 : 0;
}

static void add_samples(series *history, const profile_site *site)
{
    size_t next = 0;
    profile_sample level = {0};
    for (size_t i = 0; i < history->count; i++) {
        profile_sample now = level;
        uint64_t id = history->evidence->intervals.items[i].id;
        if (next < site->samples.count && site->samples.items[next].interval <= id)
            now = site->samples.items[next++];
        profile_sample_add(&history->points[i].sample, &now);
        level = (profile_sample){.tensors = now.tensors, .bytes = now.bytes};
    }
}

static uint64_t last_death_interval(const profile_site *site)
{
    for (size_t i = site->samples.count; i-- > 0;)
        if (site->samples.items[i].deaths) return site->samples.items[i].interval;
    return 0;
}

/* What a site disposed of after its own last birth was no teardown if another of the sites went on
 * after that. Then only as many count as are still live, the oldest first. */
static void add_survivors(series *history, const profile_site *site, bool one_of_several)
{
    const profile *evidence = history->evidence;
    uint64_t left = UINT64_MAX;
    if (one_of_several &&
        profile_interval_index(evidence, last_death_interval(site)) < history->last_birth)
        left = profile_site_now(site).tensors;
    for (size_t i = 0; i < site->survivors.count; i++) {
        const profile_cohort *cohort = &site->survivors.items[i];
        size_t index = profile_interval_index(evidence, cohort->interval);
        uint64_t tensors = cohort->tensors < left ? cohort->tensors : left;
        if (index > history->last_birth) break;
        left -= tensors;
        history->points[index].survivors += tensors;
        history->survivors += tensors;
    }
}

/* Several sites have no clock in common but the process's. */
static void set_clock(series *history, bool several)
{
    double effort = 0;
    bool born = false;
    for (size_t i = 0; i < history->count; i++) {
        series_point *point = &history->points[i];
        if (point->sample.births) {
            uint64_t tick = history->evidence->intervals.items[i].tick;
            if (several && born)
                point->sample.effort =
                    tick - history->evidence->intervals.items[history->last_birth].tick;
            effort += (double)point->sample.effort;
            history->last_birth = i;
            history->births += point->sample.births;
            born = true;
        }
        point->effort = effort;
        point->rounds = (i ? point[-1].rounds : 0) + (double)point->sample.rounds;
    }
}

bool series_build(const profile *evidence, const uint32_t *sites, size_t site_count, size_t count,
                  series *out_series)
{
    *out_series = (series){.evidence = evidence,
                           .points = mem_new(count, sizeof(series_point)),
                           .count = count,
                           .first = series_first_judged(evidence),
                           .last_birth = count,
                           .several = site_count > 1};
    if (!out_series->points) return false;
    for (size_t i = 0; i < site_count; i++)
        add_samples(out_series, &evidence->sites.items[sites[i] - 1]);
    set_clock(out_series, site_count > 1);
    if (out_series->last_birth == count) return true;

    const profile_interval *intervals = evidence->intervals.items;
    bool ended = evidence->state != PROFILE_OPEN && count == evidence->intervals.count;
    const profile_site *first = &evidence->sites.items[sites[0] - 1];
    if (ended && site_count == 1 && first->threads > 1) out_series->shared = first;
    out_series->idle_effort =
        ended ? INFINITY
              : (double)(intervals[count - 1].tick - intervals[out_series->last_birth].tick);
    for (size_t i = 0; i < site_count; i++) {
        const profile_site *site = &evidence->sites.items[sites[i] - 1];
        add_survivors(out_series, site, site_count > 1);
        out_series->kept += site->ever_kept;
        out_series->longest_life = fmax(out_series->longest_life, (double)site->longest_life_ticks);
        if (ended)
            out_series->idle_effort = fmin(out_series->idle_effort, (double)site->idle_effort);
    }
    return true;
}

void series_destroy(series *history)
{
    mem_free(history->points);
    history->points = NULL;
}

profile_device_sample *series_of_device(const profile *evidence, uint32_t device)
{
    const profile_device *place = profile_get_device(evidence, device);
    profile_device_sample *samples = mem_new(evidence->intervals.count, sizeof *samples);
    profile_device_sample level = {0};
    size_t next = 0;
    for (size_t i = 0; samples && i < evidence->intervals.count; i++) {
        bool changed = next < place->samples.count &&
                       place->samples.items[next].interval <= evidence->intervals.items[i].id;
        samples[i] = changed ? place->samples.items[next++] : level;
        level = profile_device_idle(&samples[i]);
    }
    return samples;
}

profile_sample series_sum(const series *history, size_t first, size_t last)
{
    profile_sample sum = {0};
    for (size_t i = first; i <= last; i++) profile_sample_add(&sum, &history->points[i].sample);
    return sum;
}
