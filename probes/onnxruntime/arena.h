/* Each session's arena on the host, as a pool. Runtimes before 1.23 do not tell its size. These
 * keep errno. */
#ifndef ONNXRUNTIME_ARENA_H
#define ONNXRUNTIME_ARENA_H

#include "onnxruntime/api.h"

/* Asking costs more than a small run does, so unless `failed`, only some runs are followed by it.
 */
void arena_after_run(const OrtSession *session, bool failed);

void arena_forget(const OrtSession *session);

#endif
