#include "report/usage.h"

#include "diagnose/blame.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static usage_site sum_samples(const profile_sample *samples, size_t count)
{
    usage_site sum = {0};
    for (const profile_sample *sample = samples; sample < samples + count; sample++) {
        sum.made_tensors += sample->births;
        if (sample->high_tensors)
            sum.made_bytes += sample->births * (sample->high_bytes / sample->high_tensors);
        sum.tensors = sample->tensors;
        sum.bytes = sample->bytes;
        sum.most_tensors = larger(sum.most_tensors, larger(sample->high_tensors, sample->tensors));
        sum.most_bytes = larger(sum.most_bytes, larger(sample->high_bytes, sample->bytes));
    }
    return sum;
}

typedef struct byte_range {
    uint64_t low;
    uint64_t high;
    uint64_t end;
} byte_range;

static size_t count_before(const profile_site *site, uint64_t interval)
{
    size_t count = 0;
    while (count < site->samples.count && site->samples.items[count].interval < interval) count++;
    return count;
}

static byte_range range_in(const profile_site *site, uint64_t interval)
{
    size_t at = count_before(site, interval);
    uint64_t before = at ? site->samples.items[at - 1].bytes : 0;
    if (at == site->samples.count || site->samples.items[at].interval != interval)
        return (byte_range){before, before, before};
    const profile_sample *sample = &site->samples.items[at];
    uint64_t high = larger(before, larger(sample->high_bytes, sample->bytes));
    uint64_t low = sample->births ? sample->low_bytes : before;
    return (byte_range){low < high ? low : high, high, sample->bytes};
}

static uint64_t between(uint64_t low, uint64_t high, double share)
{
    double part = (double)(high - low) * share + 0.5;
    return part >= (double)(high - low) ? high : low + (uint64_t)part;
}

static void share_peak(const profile *evidence, usage *used)
{
    uint64_t interval = evidence->intervals.items[used->peak_index].id;
    uint64_t peak = used->peak_bytes;
    byte_range all = {0};
    for (size_t i = 0; i < evidence->sites.count; i++) {
        byte_range range = range_in(&evidence->sites.items[i], interval);
        all = (byte_range){all.low + range.low, all.high + range.high, all.end + range.end};
    }
    used->peak_is_exact = all.end == peak || all.high <= peak;
    /* The end is a moment that really was, so it is the better start if it is nearer to the peak.
     */
    bool from_end = all.end > all.low && all.end <= peak;
    if (from_end) all.low = all.end;
    for (size_t i = 0; i < evidence->sites.count; i++) {
        byte_range range = range_in(&evidence->sites.items[i], interval);
        uint64_t *bytes = &used->sites[i].bytes_at_peak;
        if (from_end) range.low = range.end;
        if (used->peak_is_exact) *bytes = all.end == peak ? range.end : range.high;
        else if (all.low > peak) *bytes = between(0, range.low, (double)peak / (double)all.low);
        else
            *bytes = between(range.low, range.high,
                             (double)(peak - all.low) / (double)(all.high - all.low));
    }
}

bool usage_build(const profile *evidence, usage *out_usage)
{
    *out_usage = (usage){.sites = mem_new(evidence->sites.count + 1, sizeof(usage_site)),
                         .peak_is_exact = true};
    if (!out_usage->sites) return false;
    for (size_t i = 0; i < evidence->sites.count; i++) {
        const profile_site *site = &evidence->sites.items[i];
        if (!site->samples.count) continue;
        out_usage->sites[i] = sum_samples(site->samples.items, site->samples.count);
        if (site->condensed_made_bytes) out_usage->sites[i].made_bytes = site->condensed_made_bytes;
    }
    for (size_t i = 0; i < evidence->intervals.count; i++) {
        if (evidence->intervals.items[i].peak_bytes < out_usage->peak_bytes) continue;
        /* An interval that only inherits the peak says less about it than the one that set it. */
        bool idle = i && evidence->intervals.items[i].tick == evidence->intervals.items[i - 1].tick;
        if (idle && evidence->intervals.items[i].peak_bytes == out_usage->peak_bytes) continue;
        out_usage->peak_bytes = evidence->intervals.items[i].peak_bytes;
        out_usage->peak_index = i;
    }
    if (evidence->intervals.count) share_peak(evidence, out_usage);
    return true;
}

void usage_destroy(usage *used)
{
    mem_free(used->sites);
    used->sites = NULL;
}

static bool may_lead(const profile *evidence, const usage_leaders *leaders, uint32_t site)
{
    size_t on_device = 0;
    for (size_t i = 0; i < leaders->count; i++) {
        if (leaders->sites[i] == site) return false;
        on_device += evidence->sites.items[leaders->sites[i] - 1].device ==
                     evidence->sites.items[site - 1].device;
    }
    return leaders->count < USAGE_MAX_LEADERS && on_device < USAGE_LEADERS_PER_DEVICE;
}

static bool is_larger(const usage_site *a, const usage_site *b)
{
    return a->most_bytes != b->most_bytes ? a->most_bytes > b->most_bytes
                                          : a->most_tensors > b->most_tensors;
}

usage_leaders usage_find_leaders(const profile *evidence, const usage *used,
                                 const finding_list *findings)
{
    usage_leaders leaders = {0};
    for (finding_cursor at = {.findings = findings}; finding_next_in(&at, evidence);) {
        const finding *found = at.found;
        if (found->rising && found->sites.count &&
            may_lead(evidence, &leaders, found->sites.items[0]))
            leaders.sites[leaders.count++] = found->sites.items[0];
    }
    for (;;) {
        static const usage_site nothing;
        uint32_t best = 0;
        for (uint32_t site = 1; site <= evidence->sites.count; site++)
            if (is_larger(&used->sites[site - 1], best ? &used->sites[best - 1] : &nothing) &&
                may_lead(evidence, &leaders, site))
                best = site;
        if (!best) return leaders;
        leaders.sites[leaders.count++] = best;
    }
}

static profile_sample fuse(const profile_sample *samples, size_t count)
{
    usage_site sum = sum_samples(samples, count);
    profile_sample fused = samples[count - 1];
    fused.births = sum.made_tensors;
    fused.high_tensors = sum.most_tensors;
    fused.high_bytes = sum.most_bytes;
    return fused;
}

/* One sample each for before the peak's interval, in it and after it. */
static void condense_site(profile_site *site, uint64_t peak_interval, uint64_t made_bytes)
{
    size_t ends[] = {count_before(site, peak_interval), count_before(site, peak_interval + 1),
                     site->samples.count};
    if (site->samples.count <= COUNT_OF(ends)) return;
    profile_sample *fused = mem_new(COUNT_OF(ends), sizeof *fused);
    if (!fused) return;
    size_t count = 0;
    for (size_t i = 0, start = 0; i < COUNT_OF(ends); start = ends[i++])
        if (ends[i] > start) fused[count++] = fuse(site->samples.items + start, ends[i] - start);
    mem_free(site->samples.items);
    site->samples.items = fused;
    site->samples.count = site->samples.capacity = count;
    site->condensed_made_bytes = made_bytes;
    array_destroy(&site->survivors);
}

void usage_condense(profile *evidence, const finding_list *findings)
{
    usage used;
    if (usage_build(evidence, &used) && evidence->intervals.count) {
        usage_leaders leaders = usage_find_leaders(evidence, &used, findings);
        for (uint32_t site = 1; site <= evidence->sites.count; site++) {
            bool leads = false;
            for (size_t i = 0; i < leaders.count; i++) leads |= leaders.sites[i] == site;
            if (leads) continue;
            condense_site(&evidence->sites.items[site - 1],
                          evidence->intervals.items[used.peak_index].id,
                          used.sites[site - 1].made_bytes);
        }
    }
    usage_destroy(&used);
}

void usage_describe_site(const profile *evidence, uint32_t site, text *out_text)
{
    const profile_site *made = &evidence->sites.items[site - 1];
    blame_describe_place(evidence, blame_user(evidence, made->stack), out_text);
    if (!made->kernel) return;
    text_add(out_text, " (");
    text_add_printable(out_text, made->kernel);
    text_add(out_text, ")");
}

void usage_describe_function(const stack_cursor *at, text *out_text)
{
    static const profile no_directory;
    if (at->location.function) text_add_printable(out_text, at->location.function);
    else blame_describe(&no_directory, at, out_text);
}
