/* What a probe needs beyond notes: stacks from elsewhere, and a way to say what it saw. */
#ifndef TIDYSCOPE_PROBE_H
#define TIDYSCOPE_PROBE_H

#include <tidyscope/core.h>

typedef enum tidy_coverage {
    TIDY_COVERAGE_FULL = 1,    /* attached to its engine */
    TIDY_COVERAGE_PARTIAL = 2, /* attached, but the program uses something that it cannot see */
    TIDY_COVERAGE_NONE = 3     /* the engine is in use, and is not observed */
} tidy_coverage;

/* Call it on first meeting the engine, not at load. `detail` is the engine's version, or what is
 * missed and what to do about it. Coverage only gets worse, and anything short of full makes the
 * run's evidence incomplete. */
TIDY_API void tidy_probe_report(const char *probe, tidy_coverage coverage, const char *detail);

/* Records a `misuse` that only the engine's rules define. `tensor` and `stack` may be null; the
 * stack is then the caller's. */
TIDY_API void tidy_probe_misuse(tidy_tensor tensor, tidy_stack stack, const char *message,
                                const char *hint);

/* For an engine's probe: it notes this device's tensors itself, so the blocks that the driver gives
 * the engine are not tensors too. They become the device's reserve, which is the larger of those
 * blocks and the engine's pools, and never their sum. Call it before the first note there; it is
 * permanent, and cheap to repeat. */
TIDY_API tidy_status tidy_device_claim(tidy_device device);
TIDY_API bool tidy_device_claimed(tidy_device device);

/* For a driver's probe. It notes each block of an unclaimed device in this pool, which a claim
 * resets. Either way it tells of the bytes that come and go, which count once the device is
 * claimed. */
TIDY_API tidy_pool tidy_driver_pool(tidy_device device);
TIDY_API tidy_status tidy_driver_add_bytes(tidy_device device, int64_t change_bytes);

/* As a claim, for one block: what lies in the driver's block at `address` is reported by the
 * caller, so the block is no tensor. Adopting an address with a deleter does this too. Returns the
 * block's device, or null if no driver's probe knows it. Such a probe sets the handler. */
TIDY_API tidy_device tidy_driver_cover(const void *address);
TIDY_API void tidy_driver_set_cover_handler(tidy_device (*handler)(const void *address));

/* Whether this thread is inside an allocator for the library's own tensors, which are counted. */
TIDY_API bool tidy_driver_in_own_call(void);

/* A C++ symbol as people write it, or else the symbol, cut to fit `size` bytes. */
TIDY_API void tidy_probe_demangle(const char *symbol, size_t size, char *out_name);

/* The caller's stack, for a note that is made later. Null in the release library. */
TIDY_API tidy_stack tidy_stack_capture(void);

typedef struct tidy_frame {
    size_t size; /* sizeof(tidy_frame), which is also the array's stride */
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t column;
    bool library; /* the engine's or the runtime's, so never blamed */
} tidy_frame;

/* A stack from another language, innermost first. It is copied; equal frames give the same handle.
 * Null in the release library. */
TIDY_API tidy_stack tidy_stack_new(const tidy_frame *frames, size_t count);

/* Visits a stack's frames, innermost first, until `visit` returns false. Slow: it reads debug
 * information. What is not known is NULL or 0. */
TIDY_API tidy_status tidy_stack_each(tidy_stack stack,
                                     bool (*visit)(const tidy_frame *frame, void *context),
                                     void *context);

#endif
