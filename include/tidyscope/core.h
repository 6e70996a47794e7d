/* Version, statuses and handles: what every other header builds on. */
#ifndef TIDYSCOPE_CORE_H
#define TIDYSCOPE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TIDY_VERSION_MAJOR 0
#define TIDY_VERSION_MINOR 1
#define TIDY_VERSION_PATCH 0

#ifdef __cplusplus
#define TIDY_API extern "C" __attribute__((visibility("default")))
#else
#define TIDY_API __attribute__((visibility("default")))
#endif

#define TIDY_MAX_RANK 64

#define TIDY_STATUS_LIST(X)                                                                        \
    X(TIDY_OK, 0, "ok")                                                                            \
    X(TIDY_ERROR_ARGUMENT, 1, "invalid argument")                                                  \
    X(TIDY_ERROR_STALE, 2, "null or stale handle")                                                 \
    X(TIDY_ERROR_ORDER, 3, "out of order, or on the wrong task")                                   \
    X(TIDY_ERROR_OUT_OF_MEMORY, 4, "out of memory")                                                \
    X(TIDY_ERROR_OVERSIZE, 5, "larger than the device can ever give")                              \
    X(TIDY_ERROR_LEAK, 6, "tensors leaked")                                                        \
    X(TIDY_ERROR_NO_DATA, 7, "the tensor has no data")                                             \
    X(TIDY_ERROR_IO, 8, "input or output failed")                                                  \
    X(TIDY_ERROR_UNSUPPORTED, 9, "not supported by this build or machine")                         \
    X(TIDY_ERROR_LIMIT, 10, "a limit of tidyscope was reached")                                    \
    X(TIDY_ERROR_INCOMPLETE, 11, "evidence was lost")                                              \
    X(TIDY_ERROR_DEVICE, 12, "the device failed")                                                  \
    X(TIDY_ERROR_UNMET, 13, "an assertion was not met")

#define TIDY_STATUS_ENUMERATOR(name, value, text) name = (value),
typedef enum tidy_status { TIDY_STATUS_LIST(TIDY_STATUS_ENUMERATOR) } tidy_status;
#undef TIDY_STATUS_ENUMERATOR

/* Handles are plain values: copy and compare them freely. All zero is never alive. */
/* clang-format off */
typedef struct tidy_tensor { uint64_t id; } tidy_tensor;
typedef struct tidy_scope { uint64_t id; } tidy_scope;
typedef struct tidy_kernel { uint64_t id; } tidy_kernel;
typedef struct tidy_label { uint64_t id; } tidy_label;
typedef struct tidy_task { uint64_t id; } tidy_task;
typedef struct tidy_device { uint64_t id; } tidy_device;
typedef struct tidy_checkpoint { uint64_t id; } tidy_checkpoint;
typedef struct tidy_domain { uint64_t id; } tidy_domain;
typedef struct tidy_pool { uint64_t id; } tidy_pool;
typedef struct tidy_stack { uint64_t id; } tidy_stack;
/* clang-format on */

/* The version of the library that is running, such as "0.1.0". */
TIDY_API const char *tidy_version(void);

TIDY_API const char *tidy_status_text(tidy_status status);

/* Why this thread's latest failed call failed; "" if none has. Successful calls leave both as they
 * are. The text is one line for people, valid until the thread's next failure. */
TIDY_API const char *tidy_last_error(void);
TIDY_API tidy_status tidy_last_status(void);

#ifdef TIDY_DISABLE
/* With TIDY_DISABLE, calls that only inform tidyscope compile to nothing, and need no library.
 * Their arguments are checked but not evaluated, and they give TIDY_OK or a null handle. */
#define TIDY_OMIT_VOID(call) (0 ? (void)(call) : (void)0)
#define TIDY_OMIT(type, call) (TIDY_OMIT_VOID(call), tidy_omitted_##type())
#define TIDY_OMITTED(type, ...)                                                                    \
    __attribute__((always_inline)) static inline tidy_##type tidy_omitted_##type(void)             \
    {                                                                                              \
        tidy_##type value = __VA_ARGS__;                                                           \
        return value;                                                                              \
    }
TIDY_OMITTED(status, TIDY_OK)
TIDY_OMITTED(tensor, {0})
TIDY_OMITTED(scope, {0})
TIDY_OMITTED(kernel, {0})
TIDY_OMITTED(label, {0})
TIDY_OMITTED(domain, {0})
TIDY_OMITTED(pool, {0})
TIDY_OMITTED(device, {1}) /* the host */
#endif

#endif
