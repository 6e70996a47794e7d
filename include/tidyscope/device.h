/* Devices: where buffers live, what they allow, and who allocates for them. A device lasts as long
 * as the process. In limits and budgets, 0 means none. */
#ifndef TIDYSCOPE_DEVICE_H
#define TIDYSCOPE_DEVICE_H

#include <tidyscope/core.h>

typedef struct tidy_limits {
    size_t size; /* sizeof(tidy_limits) */
    uint64_t capacity_bytes;
    uint64_t max_buffer_bytes;
    uint64_t max_dimension;
    /* Simulated devices only. Past it, the buffers that came first move to the host, and
     * tidy_tensor_data brings one back. */
    uint64_t paging_threshold_bytes;
} tidy_limits;

/* Called on any thread with no lock held, and never for 0 bytes. */
typedef struct tidy_allocator {
    size_t size; /* sizeof(tidy_allocator) */
    void *context;
    void *(*allocate)(void *context, uint64_t size_bytes); /* NULL means out of memory */
    void (*release)(void *context, void *data, uint64_t size_bytes);
    /* For moves to and from this device. Leave it NULL where memcpy will do. */
    bool (*copy)(void *context, void *to, const void *from, uint64_t size_bytes);
} tidy_allocator;

TIDY_API tidy_device tidy_device_host(void);

/* A new device of host memory with a card's limits, so that its failures can be reproduced
 * anywhere. Pages that are never touched cost nothing. */
TIDY_API tidy_device tidy_device_simulated(const char *name, uint64_t capacity_bytes,
                                           uint64_t max_buffer_bytes);

/* A new device whose buffers come from `allocator`, which is copied. */
TIDY_API tidy_device tidy_device_new(const char *name, const tidy_allocator *allocator);

/* Another engine's device, for noted and adopted tensors; nothing can be allocated on it. Equal
 * names give the same device. Its limits feed forecasts, and never make a note fail. */
TIDY_API tidy_device tidy_device_foreign(const char *name);

/* NULL for what is no device. The text is never freed. */
TIDY_API const char *tidy_device_name(tidy_device device);

TIDY_API tidy_status tidy_device_set_limits(tidy_device device, const tidy_limits *limits);

/* Later buffers of the device, the host included, come from `allocator`; NULL restores the
 * built-in one. Earlier buffers still go back to the allocator that made them. */
TIDY_API tidy_status tidy_device_set_allocator(tidy_device device, const tidy_allocator *allocator);

/* A request that would take the device past either figure fails, as if memory had run out. */
TIDY_API tidy_status tidy_device_set_budget(tidy_device device, uint64_t max_bytes,
                                            uint64_t max_tensors);

#ifdef TIDY_DISABLE
#define tidy_device_host() tidy_omitted_device()
#define tidy_device_foreign(...) TIDY_OMIT(device, tidy_device_foreign(__VA_ARGS__))
#endif

#endif
