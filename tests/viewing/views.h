/* What the tests of the views share. SUBJECT is the path of subject.c's program. */
#ifndef VIEWING_VIEWS_H
#define VIEWING_VIEWS_H

#include "support/support.h"

/* The subject's tensors. */
enum { STEPS = 100, PHOTO_BYTES = 64 << 10, SCRATCH_BYTES = 256 << 10, WEIGHT_BYTES = 512 << 10 };
enum { LEAKED_BYTES = STEPS * PHOTO_BYTES };

/* Records the subject, whose helper `make` is never blamed, and returns the folder. */
#define record_subject(...) record_subject_with("", __VA_ARGS__)
#define record_subject_with(options, ...) views_record(options, WORDS(SUBJECT, __VA_ARGS__))
const char *views_record(const char *options, const char *const *words);

/* Runs the subject on its own, with these options. */
#define run_linked(options, ...) views_run_linked(options, WORDS(SUBJECT, __VA_ARGS__))
test_result views_run_linked(const char *options, const char *const *words);

/* The output of a `tidyscope report` that must succeed. */
const char *views_render(const char *format, const char *path);

json_t *views_last(const json_t *value, const char *path);

#endif
