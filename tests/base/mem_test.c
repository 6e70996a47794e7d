#include "base/mem.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/support.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

Test(mem, counts_what_is_in_use)
{
    uint64_t before = mem_used_bytes();
    char *block = mem_copy_text("abc");
    block = mem_resize(block, 1000, 4);
    cr_assert_str_eq(block, "abc");
    cr_assert_geq(mem_used_bytes(), before + 4000);
    mem_free(block);
    mem_free(NULL);
    cr_assert_eq(mem_used_bytes(), before);
}

Test(mem, refuses_sizes_that_overflow)
{
    char *block = mem_copy_text("abc");
    cr_assert_null(mem_new(SIZE_MAX / 2 + 2, 2));
    cr_assert_null(mem_resize(block, SIZE_MAX / 2 + 2, 2));
    cr_assert_str_eq(block, "abc");
    mem_free(block);
}

Test(mem, aligns_permanent_blocks_to_cache_lines)
{
    char *block = test_hold(mem_new_permanent(65));
    cr_assert_eq((uintptr_t)block % 64, 0);
    cr_assert_arr_eq(block, (char[65]){0}, 65);
}

/* Leaves malloc no room for a block of `size` bytes, and returns a list of what that took. */
static void **exhaust(size_t size)
{
    void **taken = NULL;
    for (void **block; (block = (void **)malloc(size)); taken = block) *block = (void *)taken;
    return taken;
}

static void release(void **taken)
{
    while (taken) {
        void **next = (void **)*taken;
        free((void *)taken);
        taken = next;
    }
}

Test(mem, serves_an_emergency_when_the_process_has_nothing_left)
{
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    cr_skip_test("a sanitizer cannot run in limited address space");
#endif
    enum { BLOCK = 1 << 20 };
    mem_emergency_prepare();
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    rlim_t pages = strtoul(test_read_file("/proc/self/statm"), NULL, 10);
    struct rlimit tight = {pages * (rlim_t)sysconf(_SC_PAGESIZE), before.rlim_max};
    uint64_t used = mem_used_bytes();
    cr_assert_eq(setrlimit(RLIMIT_AS, &tight), 0);
    void **heap = exhaust(BLOCK);
    errno = EDOM;
    bool failed_outside = !mem_new(1, BLOCK) && errno == EDOM;

    mem_emergency_begin();
    void **ballast = exhaust(BLOCK);
    bool gave_room = ballast != NULL;
    char *block = mem_new(1, BLOCK);
    if (block) memset(block, 'x', BLOCK);
    char *grown = mem_resize(block, 2, BLOCK);
    bool served = block && grown && grown[BLOCK - 1] == 'x';
    bool bounded = !mem_new(7, BLOCK);
    mem_free(grown);
    char *again = mem_new(7, BLOCK);
    bool reused = again && again[0] == 0;
    mem_free(again);
    mem_emergency_end();

    bool failed_afterwards = !mem_new(1, BLOCK);
    setrlimit(RLIMIT_AS, &before);
    release(ballast);
    release(heap);
    cr_assert(failed_outside);
    cr_assert(gave_room);
    cr_assert(served);
    cr_assert(bounded);
    cr_assert(reused);
    cr_assert(failed_afterwards);
    cr_assert_eq(mem_used_bytes(), used);
}
