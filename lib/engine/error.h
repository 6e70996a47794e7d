/* The thread's last error. Setting it never allocates, once the thread is attached. */
#ifndef ENGINE_ERROR_H
#define ENGINE_ERROR_H

#include <tidyscope/core.h>

/* Returns `status`. Whatever the arguments hold is made printable. */
tidy_status error_set(tidy_status status, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* For tidyscope's own memory, as opposed to a tensor's. */
tidy_status error_no_memory(const char *function) __attribute__((cold));

void error_set_without_thread(void);

/* Fills a caller's struct, which may be older or newer than ours, and starts with its size. */
tidy_status error_copy_sized(const char *function, const void *ours, size_t our_size, size_t size,
                             void *out_struct);

/* Reads one likewise: what the caller's lacks is zero. */
tidy_status error_read_sized(const char *function, const void *theirs, size_t least_size,
                             size_t our_size, void *out_struct);

#endif
