/* Bounds the number of sites, and so our memory and the size of a recording. */
#ifndef LEDGER_SITES_H
#define LEDGER_SITES_H

#include <stdint.h>

enum { SITES_EXACT = 110000, SITES_WITHOUT_KERNEL = 1 << 12 };

/* The key that stands for a site: its own; once there are too many, that without its kernel; and
 * then that of its device alone. Call it with a shard's lock, which also keeps a fork out. */
uint64_t sites_admit(uint64_t site_key);

#endif
