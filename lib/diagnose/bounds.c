/* Intended growth: what matches a declared bound is reported only beyond it. */
#include "diagnose/diagnosis.h"

static bool site_matches(const diagnosis *work, const profile_site *site, const char *pattern)
{
    if (text_matches(pattern, site->kernel) || text_matches(pattern, site->name)) return true;
    for (size_t i = 0; i < site->tallies.count; i++)
        if (text_matches(pattern, site->tallies.items[i].scope)) return true;
    for (stack_cursor at = stack_walk(&work->evidence->stacks, site->stack); stack_next(&at);)
        if (text_matches(pattern, at.location.function) || text_matches(pattern, at.location.file))
            return true;
    return false;
}

/* What a site holds between its births, which leaves out its temporaries and its teardown. */
static profile_sample held_by(const profile_site *site)
{
    profile_sample held = profile_site_now(site);
    for (size_t i = site->samples.count; i-- > 0;) {
        const profile_sample *sample = &site->samples.items[i];
        if (!sample->births) continue;
        if (sample->low_tensors > held.tensors) held.tensors = sample->low_tensors;
        if (sample->low_bytes > held.bytes) held.bytes = sample->low_bytes;
        break;
    }
    return held;
}

/* It has passed its bound, and then levelled off. */
static void add_level_suspect(diagnosis *work, const profile_bound *bound, uint32_t site,
                              profile_sample held)
{
    suspect beyond = {.kind = TIDY_FINDING_GROWTH,
                      .sites = {mem_copy(&site, 1, sizeof site), 1, 1},
                      .judged = work->evidence->intervals.count,
                      .line = site,
                      .bound = bound,
                      .tensors = held.tensors,
                      .bytes = held.bytes};
    if (beyond.sites.items && array_push(&work->suspects, beyond)) return;
    mem_free(beyond.sites.items);
    work->findings->failed = true;
}

static void apply_bound(diagnosis *work, const profile_bound *bound, bool *matched)
{
    profile_sample total = {0};
    uint32_t largest = 0;
    uint64_t largest_size = 0;
    for (size_t i = 0; i < work->considered.count; i++) {
        uint32_t number = work->considered.items[i];
        matched[number] = site_matches(work, diagnosis_site(work, number), bound->pattern);
        if (!matched[number]) continue;
        profile_sample held = held_by(diagnosis_site(work, number));
        uint64_t size = bound->max_bytes ? held.bytes : held.tensors;
        total.tensors += held.tensors;
        total.bytes += held.bytes;
        work->explained[number] = true;
        if (size > largest_size) largest = number;
        if (size > largest_size) largest_size = size;
    }
    bool beyond = (bound->max_bytes && total.bytes > bound->max_bytes) ||
                  (bound->max_tensors && total.tensors > bound->max_tensors);
    bool reported = false;
    for (size_t i = 0; i < work->suspects.count; i++) {
        suspect *rising = &work->suspects.items[i];
        if (!rising->kind || !matched[rising->sites.items[0]]) continue;
        rising->bound = bound;
        rising->kind = !beyond ? 0 : rising->by_bytes ? TIDY_FINDING_GROWTH : TIDY_FINDING_LEAK;
        reported = true;
    }
    if (beyond && !reported && largest) add_level_suspect(work, bound, largest, total);
}

void suspects_apply_bounds(diagnosis *work)
{
    const profile_context *context = &work->evidence->context;
    if (context->bounds.count == 0) return;
    bool *matched = mem_new(work->evidence->sites.count + 1, sizeof *matched);
    work->findings->failed |= !matched;
    for (size_t i = 0; matched && i < context->bounds.count; i++)
        apply_bound(work, &context->bounds.items[i], matched);
    mem_free(matched);
}
