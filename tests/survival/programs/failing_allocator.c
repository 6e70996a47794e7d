/* Makes the library's allocations fail. They are told apart by their callers, and numbered as they
 * are first seen: FAIL_ONCE=N fails the first request of the Nth, and FAIL_FROM=N all from then on.
 * The file "injected" appears with the first failure. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

/* Three frames are this file's and mem.c's, and the next may be a container's. */
enum { FRAMES = 6, MAX_SITES = 4096 };

static uintptr_t sites[MAX_SITES];
static long site_count;
static bool failing;

static bool is_new_site(void)
{
    void *frames[FRAMES] = {0};
    uintptr_t site = 0;
    backtrace(frames, FRAMES);
    for (int i = 0; i < FRAMES; i++) site = site * 1000003 + (uintptr_t)frames[i];
    for (long i = 0; i < site_count; i++)
        if (sites[i] == site) return false;
    if (site_count == MAX_SITES) abort();
    sites[site_count++] = site;
    return true;
}

static bool fails(const void *caller)
{
    Dl_info module;
    if (!dladdr(caller, &module) || !strstr(module.dli_fname, "libtidyscope.so")) return false;
    const char *once = getenv("FAIL_ONCE");
    const char *chosen = once ? once : getenv("FAIL_FROM");
    if (!failing) {
        if (!chosen || !is_new_site() || site_count != strtol(chosen, NULL, 10)) return false;
        close(creat("injected", 0600));
        failing = !once;
    }
    errno = ENOMEM;
    return true;
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
