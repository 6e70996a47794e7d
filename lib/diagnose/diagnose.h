/* The verdicts: pure functions from a profile to findings. Resolve the profile's symbols first:
 * blame, merging and declared bounds all go by them. Each appends to the list. */
#ifndef DIAGNOSE_DIAGNOSE_H
#define DIAGNOSE_DIAGNOSE_H

#include "diagnose/finding.h"

/* The final verdict. It sorts the list. */
void diagnose_profile(const profile *evidence, finding_list *out_findings);

/* The finding on one failed request; its first detail gives the cause. */
void diagnose_failure(const profile *evidence, const profile_event *failure,
                      finding_list *out_findings);

/* Whether a site that has just changed may deserve a live warning. Quick, and needs no symbols. */
bool diagnose_is_suspicious(const profile *evidence, uint32_t site);

/* The provisional verdict on some sites, and on the pools. */
void diagnose_live(const profile *evidence, const uint32_t *sites, size_t count,
                   finding_list *out_findings);

#endif
