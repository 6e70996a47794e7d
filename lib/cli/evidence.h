/* From files to a verdict: what the verbs that judge have in common. */
#ifndef CLI_EVIDENCE_H
#define CLI_EVIDENCE_H

#include "cli/request.h"
#include "profile/list.h"

/* All zero is empty. */
typedef struct evidence_set {
    profile_list profiles;
    report verdict;
} evidence_set;

/* Reads the request's operands, keeps the runs that it asks for, and judges them. Says why on
 * stderr when it fails. Destroy the set either way. */
bool evidence_load(const request *asked, evidence_set *out_set);

/* The two last steps of that, for profiles that were read some other way. */
void evidence_resolve(evidence_set *set);
void evidence_judge(const request *asked, evidence_set *set);

void evidence_destroy(evidence_set *set);

#endif
