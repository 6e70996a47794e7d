/* Requests for memory that TensorFlow could not serve. */
#ifndef TENSORFLOW_FAILURE_H
#define TENSORFLOW_FAILURE_H

#include "tensorflow/api.h"

/* Takes the request from the words of a RESOURCE_EXHAUSTED status, and ignores one that is about
 * another resource. Without a `kernel`, the graph node that the message names stands in. */
void failure_note_message(const char *message, const char *kernel);

/* TF_AllocateTensor has no status: when it fails, its tensor has no data. */
void failure_note_allocation(TF_DataType type, const int64_t *dims, int rank, size_t size_bytes,
                             const char *function);

#endif
