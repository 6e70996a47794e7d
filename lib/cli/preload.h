/* Puts the probes into the environment that a command will inherit. */
#ifndef CLI_PRELOAD_H
#define CLI_PRELOAD_H

#include "base/text.h"

typedef struct preload {
    size_t probe_count;
    text folder;      /* where the probes are, or should be */
    text link_folder; /* made only if LD_PRELOAD cannot spell `folder` */
} preload;

/* Only finds their folder. Call preload_end either way. */
bool preload_find(preload *out_probes, text *out_problem);

/* Having no probes is no failure. Call preload_end either way, once the command has ended. */
bool preload_begin(preload *out_probes, text *out_problem);
void preload_end(preload *probes);

#endif
