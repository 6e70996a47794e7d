/* What the tests in Node and in the browser share. */
#ifndef TFJS_PROJECT_H
#define TFJS_PROJECT_H

#include "support/support.h"

/* Enters the test's folder, and makes it a user's project: a copy of `folder`, and the engines. */
void project_make(const char *folder);

/* That the run failed with one error, a leak of `tensors` at the marked line of a project's file.
 */
json_t *project_only_leak(test_result run, const char *file, const char *marker, int64_t tensors);

/* That the run has one error or warning, of this kind and at the marked line. */
json_t *project_only_finding(test_result run, const char *kind, const char *file,
                             const char *marker);

#endif
