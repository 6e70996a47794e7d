/* What every output format renders: the verdict on some processes, and how far it can be trusted.
 */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/text.h"
#include "diagnose/finding.h"

typedef struct report {
    const profile *profiles; /* borrowed */
    size_t profile_count;
    finding_list findings;
    bool observed;         /* some process made a tensor */
    ARRAY(char *) gaps;    /* why the evidence is incomplete, in a sentence each */
    ARRAY(char *) remarks; /* what else a reader should know: a killed child, no debug info */
} report;

enum { REPORT_EXIT_CLEAN = 0, REPORT_EXIT_USAGE = 2, REPORT_EXIT_INCOMPLETE = 3 };
enum { REPORT_EXIT_FINDINGS = 23 };

/* Judges the profiles, whose symbols must be resolved. */
void report_build(const profile *profiles, size_t count, report *out_report);
void report_destroy(report *verdict);

/* Whether something was observed, and nothing was lost or cut short. */
bool report_complete(const report *verdict);

/* A set of kinds has bit (1 << kind) for each. */
uint32_t report_error_kinds(void);

/* Parses "leak,growth", where "error", "warning" and "note" mean that severity and worse, and
 * "none" nothing. On failure, the problem names the nearest right word. */
bool report_parse_kinds(const char *list, uint32_t *out_kinds, text *out_problem);

int report_exit_status(const report *verdict, uint32_t failing_kinds, bool allow_empty);

#endif
