#include "profile/profile.h"

void profile_site_clear_tallies(profile_site *site)
{
    for (size_t i = 0; i < site->tallies.count; i++) mem_free(site->tallies.items[i].shape.dims);
    site->tallies.count = 0;
}

void profile_destroy(profile *evidence)
{
    for (size_t i = 0; i < evidence->sites.count; i++) {
        profile_site *site = &evidence->sites.items[i];
        profile_site_clear_tallies(site);
        array_destroy(&site->tallies);
        array_destroy(&site->survivors);
        array_destroy(&site->samples);
    }
    for (size_t i = 0; i < evidence->devices.count; i++)
        array_destroy(&evidence->devices.items[i].samples);
    for (size_t i = 0; i < evidence->events.count; i++)
        mem_free(evidence->events.items[i].shape.dims);
    array_destroy(&evidence->sites);
    array_destroy(&evidence->devices);
    array_destroy(&evidence->events);
    array_destroy(&evidence->intervals);
    array_destroy(&evidence->context.probes);
    array_destroy(&evidence->context.skips);
    array_destroy(&evidence->context.bounds);
    array_destroy(&evidence->context.losses);
    array_destroy(&evidence->context.remarks);
    stack_table_destroy(&evidence->stacks);
    intern_destroy(&evidence->texts);
    *evidence = (profile){0};
}

bool profile_shape_copy(const profile_shape *shape, profile_shape *out_copy)
{
    *out_copy = (profile_shape){shape->dtype, shape->rank, NULL};
    if (shape->rank <= 0) return true;
    out_copy->dims = mem_copy(shape->dims, (size_t)shape->rank, sizeof *shape->dims);
    if (!out_copy->dims) out_copy->rank = -1;
    return out_copy->dims != NULL;
}

size_t profile_interval_index(const profile *evidence, uint64_t id)
{
    size_t low = 0;
    size_t high = evidence->intervals.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (evidence->intervals.items[middle].id < id) low = middle + 1;
        else high = middle;
    }
    return low;
}

profile_interval profile_last_interval(const profile *evidence)
{
    return evidence->intervals.count ? *array_last(&evidence->intervals) : (profile_interval){0};
}

profile_sample profile_site_now(const profile_site *site)
{
    return site->samples.count ? *array_last(&site->samples) : (profile_sample){0};
}

profile_device_sample profile_device_now(const profile_device *device)
{
    return device->samples.count ? *array_last(&device->samples) : (profile_device_sample){0};
}

bool profile_observed(const profile *evidence)
{
    return profile_last_interval(evidence).tick > 0 || evidence->events.count > 0;
}

const char *profile_limit_name(profile_limit limit)
{
#define PROFILE_LIMIT_TEXT(name, text) text,
    static const char *const names[] = {PROFILE_LIMIT_LIST(PROFILE_LIMIT_TEXT)};
#undef PROFILE_LIMIT_TEXT
    return names[limit < PROFILE_LIMIT_COUNT ? limit : PROFILE_LIMIT_NONE];
}
