/* Live warnings. They are provisional: withdrawn if the rise ends, and repeated each time the
 * forecast halves. All but the delivery needs the history's lock. */
#ifndef MONITOR_WARNINGS_H
#define MONITOR_WARNINGS_H

#include "diagnose/finding.h"

typedef void (*warning_callback)(const tidy_warning *warning, void *context);

typedef struct warning_batch {
    ARRAY(tidy_warning) all; /* each owns its `text` */
    warning_callback callback;
    void *context;
} warning_batch;

/* Judges the sites that have changed, and those that were warned of. */
void warnings_review(profile *history);

/* For what is certain, and so is never withdrawn or repeated. */
void warnings_announce(const finding *found);

warning_batch warnings_take(void);

/* With no lock held. Frees the batch. */
void warnings_deliver(warning_batch *batch);

void warnings_set_callback(warning_callback callback, void *context);
void warnings_forget(void);

#endif
