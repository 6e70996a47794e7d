/* A simulated device's paging. Its memory is the host's, so paging only changes the books. */
#ifndef ENGINE_PAGING_H
#define ENGINE_PAGING_H

#include "ledger/device.h"

extern lock paging_guard;

/* Puts a tensor's buffer at the back of its device's queue. For a variable, give its storage. */
void paging_list(const device *place, uint64_t handle);

/* Pages buffers out from the front, until `size_bytes` more would stay within the threshold. */
void paging_make_room(device *place, uint64_t size_bytes);

#endif
