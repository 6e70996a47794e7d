/* What the tests of every probe ask. */
#ifndef COMMON_CHECKS_H
#define COMMON_CHECKS_H

#include "support/support.h"

/* Records a command, and checks that it prints what it prints without us. */
test_result checks_record(test_command command);

/* Records a command in verify mode. At least `least` of the stacks that were captured by the fast
 * paths must have been compared with libunwind's, and none may differ. */
test_result checks_stacks(test_command command, unsigned long least);

/* That a finding is about tensors of this kernel, type and shape (as test_json_dump gives it). */
void checks_tensor(const json_t *found, const char *kernel, const char *dtype, const char *shape);

/* The one error or warning of a run, which must be of this kind. */
json_t *checks_only(test_result result, const char *kind);

#endif
