/* What `run` shares with `browse`. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/preload.h"
#include "cli/session.h"

/* Judges a command that has ended, reports on stderr, and returns the exit status. `probes` is NULL
 * where none were preloaded. */
int run_conclude(const request *asked, session *run, const preload *probes, launch_outcome outcome,
                 bool *out_keep);

#endif
