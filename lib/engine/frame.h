/* A task's stack of open scopes, kernels and labels. */
#ifndef ENGINE_FRAME_H
#define ENGINE_FRAME_H

#include "engine/task.h"

/* On the current task. NULL, with the error set, on failure. */
frame *frame_push(const char *function, frame_kind kind, const char *name, const void *began_at);

/* Finds an open frame of the current task. Any other handle is an error, and a misuse if it is not
 * null. */
tidy_status frame_find(const char *function, frame_kind kind, uint64_t handle, entry_frame entry,
                       size_t *out_index);

/* The innermost scope or kernel at `index` or inside it; NULL if there is none. */
const frame *frame_innermost_blocker(const task *work, size_t index);

/* TIDY_OK if nothing but labels is open inside the frame; otherwise a misuse. */
tidy_status frame_check_order(const task *work, size_t index, entry_frame entry);

/* Takes the frame off the stack, and no more. Only labels may be inside it. */
void frame_remove(task *work, size_t index);

/* Ends a scope that has only labels inside it: what it owns is disposed of. */
void frame_end_scope(task *work, size_t index, entry_frame entry);

/* Ends every scope and kernel from `index` inwards, checking none, and labels too if asked. */
void frame_unwind(task *work, size_t index, bool labels_too, entry_frame entry);

/* Who owns what the scope at `index` owns, and who does once it has escaped. */
void frame_owners(const task *work, size_t index, slot_owner *out_own, slot_owner *out_parent);

const char *frame_kind_name(frame_kind kind);
const char *frame_title(const frame *open);

#endif
