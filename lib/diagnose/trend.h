/* Judges the history of a site: does its count keep rising, or do its bytes? */
#ifndef DIAGNOSE_TREND_H
#define DIAGNOSE_TREND_H

#include "diagnose/rise.h"
#include "diagnose/series.h"

typedef enum trend_stage {
    TREND_FINAL,
    TREND_LIVE,   /* the run goes on, so no share of it is asked for */
    TREND_FAILURE /* memory ran out where the series ends, which is evidence in itself */
} trend_stage;

typedef struct trend {
    rise window;
    bool by_steps;     /* the window holds enough steps for rates to be per step */
    bool backlog;      /* its tensors are disposed of, but ever later */
    double iterations; /* steps, or else inferred */
} trend;

/* Both set `out_failed` when memory ran out, and leave it alone otherwise. */
trend trend_of_count(const series *history, trend_stage stage, bool *out_failed);
trend trend_of_bytes(const series *history, trend_stage stage, bool *out_failed);

#endif
