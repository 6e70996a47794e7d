/* What each site of one process used: the figures behind every view that is not a verdict. */
#ifndef REPORT_USAGE_H
#define REPORT_USAGE_H

#include "base/text.h"
#include "diagnose/finding.h"

typedef struct usage_site {
    uint64_t made_tensors;
    uint64_t made_bytes; /* exact if its tensors have one size within each interval */
    uint64_t tensors;    /* live at the end, as `bytes` is */
    uint64_t bytes;
    uint64_t most_tensors; /* its own peaks */
    uint64_t most_bytes;
    uint64_t bytes_at_peak; /* its part of the process's peak */
} usage_site;

typedef struct usage {
    usage_site *sites; /* beside the profile's */
    size_t peak_index; /* the latest interval in which the process peaked */
    uint64_t peak_bytes;
    /* History holds each site's least and most within an interval, not its bytes at the very moment
     * of the peak. Unless those settle it, the peak is shared out between them. */
    bool peak_is_exact;
} usage;

/* False when memory ran out. Destroy it either way. */
bool usage_build(const profile *evidence, usage *out_usage);
void usage_destroy(usage *used);

enum { USAGE_LEADERS_PER_DEVICE = 8, USAGE_MAX_LEADERS = 32 };

typedef struct usage_leaders {
    uint32_t sites[USAGE_MAX_LEADERS];
    size_t count;
} usage_leaders;

/* The sites whose history is worth showing: those that findings blame, then the largest. */
usage_leaders usage_find_leaders(const profile *evidence, const usage *used,
                                 const finding_list *findings);

/* Frees the history of all but the leading sites, down to the few samples that give the same usage.
 * The profile cannot be judged afterwards. */
void usage_condense(profile *evidence, const finding_list *findings);

/* "photos.c:41 in load_photo (DecodeImage)". */
void usage_describe_site(const profile *evidence, uint32_t site, text *out_text);

/* The function, or else "module+0x11d3"; printable. */
void usage_describe_function(const stack_cursor *at, text *out_text);

#endif
