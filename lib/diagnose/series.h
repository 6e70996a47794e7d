/* The history of one site, or of several as one, with a point for every interval. */
#ifndef DIAGNOSE_SERIES_H
#define DIAGNOSE_SERIES_H

#include "profile/profile.h"

typedef struct series_point {
    profile_sample sample; /* where nothing changed, the levels carry over */
    uint64_t survivors;    /* of those born here */
    double effort;         /* the running total: the site's own clock, at its latest birth */
    double rounds;         /* a running total too */
} series_point;

typedef struct series {
    const profile *evidence;
    series_point *points;
    size_t count;      /* the intervals that are looked at */
    size_t first;      /* the first one after the warm-up */
    size_t last_birth; /* `count` if there was none */
    uint64_t births;
    uint64_t survivors;
    uint64_t kept; /* ever */
    double longest_life;
    double idle_effort;         /* since the last birth */
    bool several;               /* it is the sum of more than one site */
    const profile_site *shared; /* the one site, if its threads can be laid side by side */
} series;

/* Looks at the first `count` intervals. False when memory ran out. */
bool series_build(const profile *evidence, const uint32_t *sites, size_t site_count, size_t count,
                  series *out_series);
void series_destroy(series *history);

/* The points from `first` to `last`, added up. */
profile_sample series_sum(const series *history, size_t first, size_t last);

/* The state at the start of an interval: all zero for the first. */
profile_interval series_start_of(const profile *evidence, size_t index);

/* The index of the first interval after the warm-up. */
size_t series_first_judged(const profile *evidence);

/* A device's sample for each interval, for the caller to free. NULL when memory ran out. */
profile_device_sample *series_of_device(const profile *evidence, uint32_t device);

#endif
