/* What changed, site by site, between two snapshots or runs. */
#ifndef REPORT_DIFF_H
#define REPORT_DIFF_H

#include "report/report.h"

enum { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

/* Summed over processes, and over stacks that differ only outside the user's code. */
typedef struct diff_figures {
    uint64_t tensors; /* live at the end, as `bytes` is */
    uint64_t bytes;
    uint64_t peak_bytes; /* the site's own */
} diff_figures;

typedef struct diff_side {
    const profile *evidence; /* NULL if this side lacks the site */
    uint32_t site;
    diff_figures figures;
} diff_side;

typedef struct diff_row {
    diff_side sides[DIFF_SIDES];
} diff_row;

typedef struct diff {
    const report *verdicts[DIFF_SIDES]; /* borrowed */
    ARRAY(diff_row) rows;               /* the sites that changed, the most grown first */
} diff;

/* False when memory ran out. Destroy it either way. */
bool diff_build(const report *old, const report *new, diff *out_diff);
void diff_destroy(diff *changes);

void diff_render_text(const diff *changes, bool verbose, text *out_text);
void diff_render_json(const diff *changes, text *out_text);

#endif
