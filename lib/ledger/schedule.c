#include "ledger/schedule.h"

/* An interval is a 128th of the run so far, so their number grows with the logarithm of its length,
 * and a rising site may close more. When closing has cost more than the program's own work pays
 * for, they become a 16th, and sites close none. */
enum { FINE_PARTS = 128, COARSE_PARTS = 16 };
enum { WORK_PER_CLOSE = 40, TICKS_PER_WORK = 128, FREE_WORK = 100000 };

/* While steps are marked, intervals end at them, unless a step is very long. */
enum { STEP_PATIENCE = 4 };

void schedule_next(schedule *plan, const profile_interval *closed, uint64_t work)
{
    uint64_t paid = closed->tick / TICKS_PER_WORK - plan->last_tick / TICKS_PER_WORK +
                    (closed->step - plan->last_step);
    plan->debt += work + WORK_PER_CLOSE;
    plan->debt -= paid < plan->debt ? paid : plan->debt;
    plan->heed_records = plan->debt < FREE_WORK;
    if (plan->debt > 2 * (uint64_t)FREE_WORK) plan->debt = 2 * (uint64_t)FREE_WORK;

    uint64_t parts = plan->heed_records ? FINE_PARTS : COARSE_PARTS;
    uint64_t ticks = closed->tick / parts + 1;
    if (closed->at_step) ticks += (STEP_PATIENCE - 1) * ticks + (closed->tick - plan->last_tick);
    plan->due_tick = closed->tick + ticks;
    plan->due_step = closed->step + (closed->at_step ? closed->step / parts + 1 : 1);
    plan->last_tick = closed->tick;
    plan->last_step = closed->step;
}
