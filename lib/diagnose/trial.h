/* Puts what rose at a site to the trend test, on each clock that the site's history offers. */
#ifndef DIAGNOSE_TRIAL_H
#define DIAGNOSE_TRIAL_H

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

/* How the iterations in which something rose are told apart. */
typedef enum axis {
    BY_STEPS,
    BY_ROUNDS, /* by the disposals between births */
    BY_BIRTHS  /* in a stretch with no disposal at all, each birth may be an iteration */
} axis;

typedef struct trial {
    const series *history;
    trend_stage stage;
    double *amounts; /* by which it rose, in each interval */
    double *limits;  /* the most iterations that each of those can stand for */
    size_t settled;  /* the intervals before this one are judged */
    double least_share;
    bool counts_tensors;
    rise_bump *bumps;
} trial;

/* False when memory ran out; close it all the same. The caller fills in `amounts` and `limits`. */
bool trial_open(const series *history, trend_stage stage, trial *out_test);
void trial_close(const trial *test);

trend trial_judge(const trial *test);

/* Its parts, for evidence that is not by interval. */
rise_rules trial_rules(const trial *test, axis clock, bool idle_counts);
bool trial_is_rare_leak(const trial *test, const rise *window, axis clock);
bool trial_steps_allow(const series *history, const rise *window);
trend trial_describe(const series *history, rise window);

#endif
