/* A graph's memory nodes allocate and free at each launch, and not when they are added. */
#ifndef CUDA_GRAPHS_H
#define CUDA_GRAPHS_H

#include "cuda/objects.h"

/* If the stream is being captured, adds a node to its graph: one that frees, if it has no bytes. */
bool graph_capture(const call *made, CUstream stream, object_birth node);

#endif
