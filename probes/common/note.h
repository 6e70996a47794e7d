/* The start of every note on a probe's hot path. */
#ifndef COMMON_NOTE_H
#define COMMON_NOTE_H

#include <tidyscope/note.h>

/* TIDY_NOTE_INIT. Copying it takes a few moves, where GCC would clear a note with `rep stos`. */
extern const tidy_note probe_blank_note __attribute__((visibility("hidden")));

/* A note of unknown shape. It is built in place: copying one that was just written would stall. */
static inline void probe_note_begin(tidy_domain domain, tidy_note *out_note)
{
    *out_note = probe_blank_note;
    out_note->domain = domain;
    out_note->rank = -1;
}

#endif
