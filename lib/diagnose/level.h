/* The trend test, for what belongs to no one site: a reserve, the process, a count of moves. */
#ifndef DIAGNOSE_LEVEL_H
#define DIAGNOSE_LEVEL_H

#include "diagnose/diagnosis.h"

typedef struct level_trend {
    rise window;
    bool by_steps;
    double iterations;
} level_trend;

/* Both arrays have an item for each interval: how much it rose by, and on how many occasions. */
level_trend level_judge(diagnosis *work, const double *amounts, const double *occasions,
                        double least_events);

/* Marks a finding as rising, at the window's rate. */
void level_set_rate(const level_trend *course, finding *found);

#endif
