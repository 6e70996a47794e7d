/* tidy_profile: how kernels and tasks reach the profiles that are open. */
#ifndef ENGINE_PROFILE_H
#define ENGINE_PROFILE_H

#include "engine/task.h"

void profile_begin_kernel(task *work, uint64_t kernel);
void profile_end_kernel(task *work, const frame *kernel, const tidy_tensor *outputs, size_t count);

/* For a kernel that leaves the stack, whether or not it was ended properly. */
void profile_drop_kernel(task *work, uint64_t kernel);

/* Ends the task's profiles, since the task is ending. */
void profile_abandon_all(task *work);

#endif
