/* The trace of a process that could write nothing into its folder, kept among the temporary files.
 * It is a symbolic link, which takes no descriptor and no block of a disk. Its text is the run's
 * id, and its time that of the loss. Each user has at most one for a folder. */
#ifndef RECORD_ABSENCE_H
#define RECORD_ABSENCE_H

#include "base/text.h"

/* $TMPDIR, or /tmp. */
const char *absence_folder(void);

/* Adds what the names of all traces for a folder start with. Its path must be absolute. */
void absence_add_prefix(const char *folder, text *out_name);

/* Best effort. `run` may be NULL. */
void absence_mark(const char *folder, const char *run);

#endif
