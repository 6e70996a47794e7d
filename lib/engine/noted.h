/* Noted tensors, by their keys. */
#ifndef ENGINE_NOTED_H
#define ENGINE_NOTED_H

#include <tidyscope/note.h>

/* The handle, or 0. */
uint64_t noted_find(tidy_domain domain, const void *key);

/* For a note that cannot be taken: a tensor goes unwatched, so the evidence is incomplete.
 * `trouble` is one of the clock's. Returns no tensor. */
tidy_tensor noted_lose(uint32_t trouble, const char *function);

#endif
