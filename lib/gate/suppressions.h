/* Suppressions: LeakSanitizer's `leak:pattern` lines, extended to kinds, scopes and kernels. */
#ifndef GATE_SUPPRESSIONS_H
#define GATE_SUPPRESSIONS_H

#include "report/part.h"
#include "report/report.h"

typedef enum suppression_subject {
    SUPPRESSION_STACK,
    SUPPRESSION_SCOPE,
    SUPPRESSION_KERNEL
} suppression_subject;

typedef struct suppression {
    uint32_t kinds; /* none for a last line that was cut off */
    suppression_subject subject;
    const char *pattern;
    const char *spelling; /* the whole line */
    const char *path;
    uint64_t line;
} suppression;

/* All zero is empty. */
typedef struct suppression_list {
    ARRAY(suppression) all;
    intern_pool texts;
} suppression_list;

/* Adds a file's lines to the list. On failure the problem has the file, the line and the cause. */
bool suppressions_read(const char *path, suppression_list *list, text *out_problem);
void suppressions_destroy(suppression_list *list);

/* `used` has an element for each suppression, and is set for each that matches. */
bool suppressions_match(const suppression_list *list, const finding *found, const report_part *part,
                        bool *used);
void suppressions_tell_of_unused(const suppression_list *list, const bool *used, report *verdict);

#endif
