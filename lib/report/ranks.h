/* Many processes: equal findings become one, which names those that it was found in. */
#ifndef REPORT_RANKS_H
#define REPORT_RANKS_H

#include "base/text.h"
#include "diagnose/finding.h"

/* Moves each finding of a sorted list into the `repeats` of the first that is equal to it in
 * another process: the same kind, ruling, cause and kernel, on the same line. */
void ranks_merge(finding_list *findings);

typedef ARRAY(int) rank_list;

/* The ranks of a finding and its repeats: rising, and each once. False when memory ran out. */
bool ranks_of(const finding *found, rank_list *out_ranks);

/* Sorts a list and drops its repeats. */
void ranks_tidy(rank_list *ranks);

/* "rank 2" or "ranks 0-3, 7". */
void ranks_describe(const rank_list *ranks, text *out_text);

#endif
