/* What is asked of a running process from outside: a snapshot on a signal, and a file of metrics.
 * There is no thread of ours, so both are done in the host's next call that changes the ledger.
 * Everything here needs the history's lock. */
#ifndef MONITOR_ERRANDS_H
#define MONITOR_ERRANDS_H

#include "profile/profile.h"

/* Puts the settings into effect. */
void errands_apply_settings(void);

void errands_run(profile *history);

/* Keeps a signal from being lost to a close, which takes back the call for attention. */
void errands_remind(void);

/* At exit, once the profile is closed. */
void errands_finish(profile *history);

void errands_forget_parent(void);

#endif
