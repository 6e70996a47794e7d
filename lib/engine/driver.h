/* Keeps a driver's probe from counting memory that the ledger already has. */
#ifndef ENGINE_DRIVER_H
#define ENGINE_DRIVER_H

/* How many allocators are running on this thread for the library's own tensors. */
extern _Thread_local unsigned driver_own_calls;

#endif
