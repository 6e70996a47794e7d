/* The smallest library that shows each way in which a hook can be called. */
#ifndef COMMON_SAMPLE_H
#define COMMON_SAMPLE_H

#define SAMPLE_API __attribute__((visibility("default")))

/* Sets errno to `value`, and returns its double. */
SAMPLE_API int sample_leaf(int value);

/* Calls sample_leaf, and then `callback`. */
SAMPLE_API void sample_outer(void (*callback)(void));

/* Calls sample_leaf on a thread of its own. */
SAMPLE_API void sample_worker(void);

/* Only the hooks define it. */
SAMPLE_API void sample_missing(void) __attribute__((weak));

#endif
