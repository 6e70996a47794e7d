/* Lost evidence is told to the user, and must reach whoever judges the run even when the recording
 * is what was lost. All of this is under the history's lock. */
#ifndef MONITOR_LOSSES_H
#define MONITOR_LOSSES_H

#include "profile/profile.h"

/* Warns of each loss, once. */
void losses_tell(const profile *history);

/* The recording failed with an errno value. */
void losses_give_up_recording(profile *history, int error);

/* Before a fork: lets the child tell this process that it could not record. */
void losses_expect_children(void);
void losses_hear_children(profile *history);

#endif
