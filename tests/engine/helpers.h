/* Helpers for tests that call the library. Each test is a process of its own, so its counters start
 * at zero. */
#ifndef ENGINE_HELPERS_H
#define ENGINE_HELPERS_H

#include <tidyscope/tidyscope.h>

#include "support/support.h"

/* Silences the library, and keeps a post-mortem's snapshot in the test's folder. */
void engine_start(void);
#define EngineSuite(name) TestSuite(name, .init = engine_start)

/* The rank and dims arguments of a call. */
#define SHAPE(...)                                                                                 \
    (int)(sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t)), ((const int64_t[]){__VA_ARGS__})

#define HOST tidy_device_host()
#define NO_TENSOR ((tidy_tensor){0})
#define DEFAULT_DOMAIN ((tidy_domain){0})
#define KEY(number) ((const void *)(uintptr_t)(number))

/* Macros, so that a tensor's stack starts at the test's own line. */
#define bytes_on(device, count) tidy_tensor_new(device, TIDY_U8, SHAPE(count))
#define new_bytes(count) bytes_on(HOST, count)
#define view_bytes(base, count) tidy_tensor_view(base, SHAPE(count))

/* A note of `bytes` bytes, with no dtype or shape. */
tidy_note sized_note(uintptr_t key, uint64_t bytes);

tidy_tensor_info describe(tidy_tensor tensor);

/* A simulated device with no limit but a paging threshold. */
tidy_device paging_device(uint64_t threshold_bytes);

/* Runs `body` on a new thread, and waits for that to end. */
void on_thread(void *(*body)(void *context), void *context);

/* Behind a counting allocator. All zero at the start. */
typedef struct heap {
    uint64_t blocks;
    uint64_t bytes;
    uint64_t copies;
    bool refuses;
    bool copy_fails;
} heap;

tidy_allocator heap_allocator(heap *counts);

void engine_check_memory(tidy_device device, uint64_t tensors, uint64_t buffers, uint64_t bytes,
                         const char *file, int line);
#define assert_on(device, tensors, buffers, bytes)                                                 \
    engine_check_memory(device, tensors, buffers, bytes, __FILE__, __LINE__)
#define assert_memory(tensors, buffers, bytes) assert_on((tidy_device){0}, tensors, buffers, bytes)

/* That a call gave a status and, unless that is TIDY_OK, an error that holds `part`. */
void engine_check_status(tidy_status status, tidy_status wanted, const char *part, const char *file,
                         int line);
#define assert_fails(call, wanted, part) engine_check_status(call, wanted, part, __FILE__, __LINE__)
#define assert_ok(call) assert_fails(call, TIDY_OK, "")

/* Likewise, for a call that returns a handle. */
#define assert_refused(call, wanted, part)                                                         \
    assert_fails((call).id ? TIDY_OK : tidy_last_status(), wanted, part)
#define assert_made(call) assert_refused(call, TIDY_OK, "")

#define assert_alive(tensor) cr_assert(tidy_tensor_alive(tensor))
#define assert_dead(tensor) cr_assert_not(tidy_tensor_alive(tensor))

#endif
