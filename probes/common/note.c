#include "common/note.h"

const tidy_note probe_blank_note = TIDY_NOTE_INIT;
