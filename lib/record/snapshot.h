/* Writes a snapshot: one JSON document. Needs nothing but libc, and little memory. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include "profile/tensor.h"

/* The file appears whole or not at all. Returns 0 or an errno. */
int snapshot_write(const char *path, const profile *evidence, profile_tensor_source tensors);

#endif
