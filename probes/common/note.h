/* The start of every note on a probe's hot path. */
#ifndef COMMON_NOTE_H
#define COMMON_NOTE_H

#include <tidyscope/note.h>

/* TIDY_NOTE_INIT. Copying it takes a few moves, where GCC would clear a note with `rep stos`. */
extern const tidy_note probe_blank_note __attribute__((visibility("hidden")));

#endif
