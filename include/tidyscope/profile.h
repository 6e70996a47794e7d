/* tf.profile: what a stretch of code added, its true peak, and a row for each kernel. */
#ifndef TIDYSCOPE_PROFILE_H
#define TIDYSCOPE_PROFILE_H

#include <tidyscope/core.h>

/* Texts and arrays below belong to the profile. Counters are the whole process's; kernels are those
 * of the task that began the profile, in the order in which they ended. */
typedef struct tidy_profile_kernel {
    size_t size;
    const char *name;
    const char *outputs; /* "float32[2,3], int32[2]" */
    int64_t new_bytes;
    int64_t new_tensors;
    uint64_t total_bytes; /* at its end */
    uint64_t total_tensors;
    uint64_t peak_bytes; /* temporaries included */
    uint64_t time_ns;
} tidy_profile_kernel;

typedef struct tidy_profile {
    size_t size;
    int64_t new_bytes;
    int64_t new_tensors;
    uint64_t peak_bytes;
    uint64_t time_ns;
    size_t kernel_count;
    const tidy_profile_kernel *const *kernels;
} tidy_profile;

/* Profiles nest. The members are filled in by tidy_profile_end. NULL on failure. */
TIDY_API tidy_profile *tidy_profile_begin(void);

/* Call it from the task that began the profile. */
TIDY_API tidy_status tidy_profile_end(tidy_profile *profile);

/* Ends the profile if need be, and frees it. Accepts NULL. */
TIDY_API void tidy_profile_dispose(tidy_profile *profile);

#endif
