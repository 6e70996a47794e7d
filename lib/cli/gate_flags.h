/* The flags that set the gate, which every verb that judges takes. */
#ifndef CLI_GATE_FLAGS_H
#define CLI_GATE_FLAGS_H

#include "cli/request.h"

extern const request_flag flag_strict;
extern const request_flag flag_max_peak;
extern const request_flag flag_max_leaked;
extern const request_flag flag_suppressions;
extern const request_flag flag_baseline;
extern const request_flag flag_root;

#define GATE_FLAGS                                                                                 \
    &flag_strict, &flag_max_peak, &flag_max_leaked, &flag_suppressions, &flag_baseline, &flag_root

/* Adds the folder that --root names; or else the enclosing git checkout, or the current folder. */
void gate_flags_add_root(const request *asked, text *out_root);

#endif
