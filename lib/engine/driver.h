/* Keeps a driver's probe from counting memory that the ledger already has. */
#ifndef ENGINE_DRIVER_H
#define ENGINE_DRIVER_H

/* How many allocators are running on this thread for the library's own tensors. */
extern _Thread_local unsigned driver_own_calls;

/* An adopted pointer stops being a block that the driver's probe counts. */
void driver_take_over(const void *address);

#endif
