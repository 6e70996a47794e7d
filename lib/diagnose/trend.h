/* Judges the history of a site: does its count keep rising, or do its bytes? */
#ifndef DIAGNOSE_TREND_H
#define DIAGNOSE_TREND_H

#include "diagnose/trial.h"

/* Both set `out_failed` when memory ran out, and leave it alone otherwise. */
trend trend_of_count(const series *history, trend_stage stage, bool *out_failed);
trend trend_of_bytes(const series *history, trend_stage stage, bool *out_failed);

#endif
