/* Kernel names and scope paths, as small numbers. 0 is none. A name that was seen before costs no
 * lock. The table is bounded: once it is crowded, "request-4711" is stored as "request-*". */
#ifndef LEDGER_NAMES_H
#define LEDGER_NAMES_H

#include <stdint.h>

#include "base/lock.h"

/* The path `parent`/`name`; with no parent, just the name. `parent` itself if there is no room. */
uint32_t names_child(uint32_t parent, const char *name);

/* The whole path, and its last part. NULL for 0; otherwise never freed. */
const char *names_text(uint32_t id);
const char *names_leaf(uint32_t id);

extern lock names_guard;

#endif
