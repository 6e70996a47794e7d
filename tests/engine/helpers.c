#include "engine/helpers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

void engine_start(void)
{
    cr_assert_eq(setenv("TMPDIR", test_folder(), 1), 0);
    assert_ok(tidy_options_set("warn=0:summary=0"));
}

tidy_note sized_note(uintptr_t key, uint64_t bytes)
{
    tidy_note note = TIDY_NOTE_INIT;
    note.key = KEY(key);
    note.rank = -1;
    note.bytes = bytes;
    return note;
}

tidy_tensor_info describe(tidy_tensor tensor)
{
    tidy_tensor_info info;
    assert_ok(tidy_tensor_describe(tensor, &info));
    return info;
}

tidy_device paging_device(uint64_t threshold_bytes)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_limits limits = {.size = sizeof limits, .paging_threshold_bytes = threshold_bytes};
    assert_ok(tidy_device_set_limits(gpu, &limits));
    return gpu;
}

void on_thread(void *(*body)(void *context), void *context)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, body, context), 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
}

static void *heap_allocate(void *context, uint64_t size_bytes)
{
    heap *counts = context;
    cr_assert_gt(size_bytes, 0);
    if (counts->refuses) return NULL;
    counts->blocks++;
    counts->bytes += size_bytes;
    return malloc(size_bytes);
}

static void heap_release(void *context, void *data, uint64_t size_bytes)
{
    heap *counts = context;
    counts->blocks--;
    counts->bytes -= size_bytes;
    free(data);
}

static bool heap_copy(void *context, void *to, const void *from, uint64_t size_bytes)
{
    heap *counts = context;
    if (counts->copy_fails) return false;
    counts->copies++;
    memcpy(to, from, size_bytes);
    return true;
}

tidy_allocator heap_allocator(heap *counts)
{
    return (tidy_allocator){sizeof(tidy_allocator), counts, heap_allocate, heap_release, heap_copy};
}

void engine_check_memory(tidy_device device, uint64_t tensors, uint64_t buffers, uint64_t bytes,
                         const char *file, int line)
{
    tidy_memory_info now = tidy_device_memory(device);
    if (now.size && now.tensors == tensors && now.buffers == buffers && now.bytes == bytes) return;
    cr_assert_fail("%s:%d: there are %" PRIu64 " tensors, %" PRIu64 " buffers and %" PRIu64
                   " bytes, not %" PRIu64 ", %" PRIu64 " and %" PRIu64,
                   file, line, now.tensors, now.buffers, now.bytes, tensors, buffers, bytes);
}

void engine_check_status(tidy_status status, tidy_status wanted, const char *part, const char *file,
                         int line)
{
    if (status != wanted || (wanted != TIDY_OK && tidy_last_status() != wanted))
        cr_assert_fail("%s:%d: the status is '%s', not '%s'; the last error is: %s", file, line,
                       tidy_status_text(status), tidy_status_text(wanted), tidy_last_error());
    if (wanted != TIDY_OK) test_check_contains(tidy_last_error(), part, true, file, line);
}
