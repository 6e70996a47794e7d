/* What follows a disposal, once no lock is held: keys, memory and deleters. */
#ifndef ENGINE_RELEASE_H
#define ENGINE_RELEASE_H

#include "engine/thread.h"
#include "ledger/tensor.h"

/* Clear `remains->key` first, if the key is forgotten already. */
void release_remains(uint64_t handle, const ledger_remains *remains, entry_frame entry);

/* Disposes of any handle, if it is alive, with no misuse if it is not. */
void release_quietly(uint64_t handle, entry_frame entry);

#endif
