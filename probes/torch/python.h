/* The Python frames of the calling thread. Torch runs its ops without the interpreter's lock, and
 * taking that could deadlock, so the frames are read as they lie in memory. They hold still, since
 * their own thread is here. */
#ifndef TORCH_PYTHON_H
#define TORCH_PYTHON_H

#include <tidyscope/core.h>

/* Looks for CPython in the process; call it once, before the rest. False if there is one whose
 * frames cannot be read. */
bool python_attach(void);

/* Whether an address is in the interpreter's own code. */
bool python_holds(uintptr_t address);

/* Null if the thread is running no Python code. */
tidy_stack python_stack(void);

#endif
