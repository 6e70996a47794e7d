/* The life of a slot_extra. Each thread keeps a few that it has freed, for its next tensors. */
#ifndef LEDGER_EXTRA_H
#define LEDGER_EXTRA_H

#include "ledger/slot.h"

/* Zeroed. NULL when memory ran out. */
slot_extra *extra_new(void);

/* With all that it holds. It may be NULL. */
void extra_free(slot_extra *extra);

/* Copies the name. False, and the old one stays, when memory ran out. */
bool extra_set_name(slot_extra *extra, const char *name);

static inline bool extra_ensure(slot_extra **extra)
{
    if (!*extra) *extra = extra_new();
    return *extra != NULL;
}

#endif
