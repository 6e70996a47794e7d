/* When the next interval closes. It depends on the logical clock alone, so a deterministic program
 * has the same history on every run. */
#ifndef LEDGER_SCHEDULE_H
#define LEDGER_SCHEDULE_H

#include "profile/profile.h"

/* All zero at the start. */
typedef struct schedule {
    uint64_t due_tick;
    uint64_t due_step;
    bool heed_records;
    uint64_t debt; /* work on closing that the program's own has not yet paid for */
    uint64_t last_tick;
    uint64_t last_step;
} schedule;

/* `work` is what closing `closed` took, in cells. */
void schedule_next(schedule *plan, const profile_interval *closed, uint64_t work);

#endif
