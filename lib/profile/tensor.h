/* A live tensor, as a snapshot lists it. */
#ifndef PROFILE_TENSOR_H
#define PROFILE_TENSOR_H

#include "profile/profile.h"

typedef struct profile_tensor {
    uint64_t id;     /* its handle */
    uint64_t buffer; /* equal for tensors that share one */
    uint32_t site;   /* gives its stack and kernel; 0 if that evidence was lost */
    uint32_t device; /* where it is now */
    uint32_t flags;  /* TIDY_TENSOR_* */
    profile_shape shape;
    uint64_t bytes; /* what it spans */
    uint64_t buffer_bytes;
    uint64_t age_ticks;
    uint64_t age_steps;
    uint64_t age_ns; /* estimated from the interval of its birth */
    const char *name;
    const char *scope;
    const char *owner;
} profile_tensor;

/* Tensors are streamed, since there may be millions and no memory to spare. What `visit` is given
 * is valid during the call. */
typedef void (*profile_tensor_visitor)(const profile_tensor *tensor, void *context);
typedef void (*profile_tensor_source)(profile_tensor_visitor visit, void *context);

#endif
