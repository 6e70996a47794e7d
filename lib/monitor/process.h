/* The watched process: its start, its identity, its forks and its exit. */
#ifndef MONITOR_PROCESS_H
#define MONITOR_PROCESS_H

#include "profile/profile.h"

/* These two need the history's lock, and do their work once. */
void process_start(profile *history);
void process_describe(profile *history);

void process_watch_exit(void);
void process_fork_begin(void);
void process_fork_end(bool in_child);

#endif
