/* Whether a folder may lack the recording of a run that could not write to it. */
#ifndef CLI_STALE_H
#define CLI_STALE_H

#include "cli/request.h"

/* Adds a gap for each such folder among the operands. */
void stale_doubt_folders(const request *asked, report *verdict);

#endif
