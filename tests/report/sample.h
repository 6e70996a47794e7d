/* Findings written out by hand, so that these tests hold the formats still whatever the verdicts
 * do. report_build gets the staged findings in place of a diagnosis. */
#ifndef REPORT_SAMPLE_H
#define REPORT_SAMPLE_H

#include "report/report.h"
#include "support/stacks.h"
#include "support/support.h"

/* A main process that made 60 tensors and exited, and a child that is judged only on request. */
extern profile samples[2];

void sample_begin(void);
void sample_end(void);

/* These stage a finding of the main process, which is valid until the next. */
finding *sample_finding(tidy_finding_kind kind, const char *title);
finding *sample_leak(void);

const report *sample_report(size_t process_count);

#endif
