/* The report for programs, as docs/schema/report.schema.json describes it. */
#ifndef REPORT_JSON_H
#define REPORT_JSON_H

#include "report/text.h"

/* The style changes nothing: stacks are always whole, and every note is there. */
void report_json(const report *verdict, report_style style, text *out_text);

#endif
