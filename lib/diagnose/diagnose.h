/* The verdicts: a pure function from a profile to findings. */
#ifndef DIAGNOSE_DIAGNOSE_H
#define DIAGNOSE_DIAGNOSE_H

#include "diagnose/finding.h"

/* Appends the final verdict on `evidence` to `out_findings`, and sorts the list. Resolve the
 * profile's symbols first: blame, merging and declared bounds all go by them. */
void diagnose_profile(const profile *evidence, finding_list *out_findings);

#endif
