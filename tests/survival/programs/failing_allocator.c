/* Linked into a copy of the library, where it stands for all that gives it memory.
 *
 * Requests are told apart by their innermost frames, as many as CALLERS says, and the file "tried"
 * lists those that earlier runs have failed. This run fails the first that is not there, and adds
 * it. With FOR_GOOD set, it fails all later ones too. Each failure adds its frames to "failed". */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAMES = 12, MAX_TRIED = 1 << 14, ARENA_BYTES = 8 << 20 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
extern const char __ehdr_start[];
extern const char __etext[];
void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

static uint64_t tried[MAX_TRIED];
static size_t tried_count;
static bool writing_coverage;
static atomic_bool *has_failed; /* shared with forked children */

static void append(const char *path, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(fd, bytes, size) != (ssize_t)size) abort();
    close(fd);
}

static bool is_armed(void)
{
    if (has_failed || !getenv("CALLERS")) return has_failed != NULL;
    int fd = open("tried", O_RDONLY | O_CREAT, 0600);
    ssize_t size = read(fd, tried, sizeof tried);
    close(fd);
    has_failed = __real_mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (size < 0 || size == sizeof tried || has_failed == MAP_FAILED) abort();
    tried_count = (size_t)size / sizeof *tried;
    return true;
}

/* Return addresses as the library's file has them; 0 once the stack leaves it. */
static void find_callers(const void *first, uint64_t out_callers[FRAMES])
{
    void *frames[FRAMES + 4];
    int count = backtrace(frames, FRAMES + 4);
    int at = 0;
    while (at < count && frames[at] != first) at++;
    for (int i = 0; at < count && i < FRAMES; i++, at++) {
        uintptr_t offset = (uintptr_t)frames[at] - (uintptr_t)__ehdr_start;
        if (offset >= (uintptr_t)__etext - (uintptr_t)__ehdr_start) break;
        out_callers[i] = offset;
    }
}

static bool is_first_untried(const uint64_t callers[FRAMES])
{
    uint64_t request = 0;
    const char *count = getenv("CALLERS");
    for (long i = count ? strtol(count, NULL, 10) : FRAMES; i-- > 0;)
        request = request * 1000003 + callers[i];
    for (size_t i = 0; i < tried_count; i++)
        if (tried[i] == request) return false;
    if (atomic_exchange(has_failed, true)) return false;
    append("tried", &request, sizeof request);
    return true;
}

static bool fails(const void *caller)
{
    if (writing_coverage || !is_armed() || (*has_failed && !getenv("FOR_GOOD"))) return false;
    uint64_t callers[FRAMES] = {0};
    find_callers(caller, callers);
    if (!*has_failed && !is_first_untried(callers)) return false;
    append("failed", callers, sizeof callers);
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(__builtin_return_address(0)) ? (failure) : __real_##name arguments;           \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *block, size_t size), (block, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, realpath, (const char *path, char *real), (path, real), NULL)
WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode), NULL)
WRAP(ssize_t, getline, (char **line, size_t *size, FILE *file), (line, size, file), -1)
WRAP(ssize_t, __getdelim, (char **line, size_t *size, int end, FILE *file), (line, size, end, file),
     -1)
/* NOLINTEND(bugprone-macro-parentheses) */

void __real___gcov_exit(void) __attribute__((weak));
void __wrap___gcov_exit(void);

/* In a build for gcov, its runtime is part of the library, and does not survive a failure. */
void __wrap___gcov_exit(void)
{
    writing_coverage = true;
    if (__real___gcov_exit) __real___gcov_exit();
    writing_coverage = false;
}

void __lsan_register_root_region(const void *start, size_t size) __attribute__((weak));
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

/* LeakSanitizer must see the pointers in the arena that serves a post-mortem. */
void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (fails(__builtin_return_address(0))) return MAP_FAILED;
    void *pages = __real_mmap(address, size, protection, flags, fd, offset);
    if (__lsan_register_root_region && pages != MAP_FAILED && size == ARENA_BYTES)
        __lsan_register_root_region(pages, size);
    return pages;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
