/* Every shape of frame. A variant's bits choose the calls, and the sizes that vary. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "fixture.h"

fixture_function shape_recursive, shape_deep, shape_alloca, shape_vla, shape_realigned,
    shape_realigned_alloca, shape_huge, shape_mixed, shape_callback, shape_thread, shape_fiber,
    shape_signal, shape_signal_stack;

enum { SMALL_STACK_BYTES = 64 << 10, GUARD_BYTES = 64 << 10 };

OWN_FRAME static uint32_t descend(capture_function capture, unsigned path, unsigned depth)
{
    uint32_t id = 0;
    if (depth == 0) {
        id = capture();
        KEEP(id);
    } else if (path & 1) {
        id = descend(capture, path >> 1, depth - 1);
        KEEP(id);
    } else {
        id = descend(capture, path >> 1, depth - 1);
        KEEP(&id);
    }
    return id;
}

uint32_t shape_recursive(capture_function capture, unsigned variant)
{
    return descend(capture, variant, 6 + variant % 5);
}

uint32_t shape_deep(capture_function capture, unsigned variant)
{
    return descend(capture, variant, 100 + variant);
}

/* The unwritten blocks still hold the return addresses of earlier calls. */
OWN_FRAME uint32_t shape_alloca(capture_function capture, unsigned variant)
{
    char *block = alloca(1 + variant * 40);
    uint32_t id = descend(capture, variant % 2, 3);
    KEEP(block);
    return id;
}

OWN_FRAME uint32_t shape_vla(capture_function capture, unsigned variant)
{
    char block[1 + variant % 61 * 24];
    uint32_t id = shape_alloca(capture, variant / 2);
    KEEP(block);
    return id;
}

OWN_FRAME static uint32_t realigned(capture_function capture, unsigned variant)
{
    _Alignas(256) char block[256];
    uint32_t id = descend(capture, variant, 2);
    KEEP(block);
    return id;
}

/* gcc finds this frame's caller through a pointer that it stored in the frame. */
OWN_FRAME static uint32_t realigned_alloca(capture_function capture, unsigned variant)
{
    _Alignas(128) char block[128];
    char *more = alloca(1 + variant * 8);
    uint32_t id = realigned(capture, variant);
    KEEP(block);
    KEEP(more);
    return id;
}

OWN_FRAME static uint32_t shifted(fixture_function *call, capture_function capture,
                                  unsigned variant)
{
    char *block = alloca(1 + variant * 16);
    uint32_t id = call(capture, variant);
    KEEP(block);
    return id;
}

uint32_t shape_realigned(capture_function capture, unsigned variant)
{
    return shifted(realigned, capture, variant);
}

uint32_t shape_realigned_alloca(capture_function capture, unsigned variant)
{
    return shifted(realigned_alloca, capture, variant);
}

OWN_FRAME static uint32_t huge(capture_function capture, unsigned variant)
{
    char block[600 << 10];
    uint32_t id = descend(capture, variant, 2);
    KEEP(block);
    return id;
}

uint32_t shape_huge(capture_function capture, unsigned variant)
{
    return shifted(huge, capture, variant);
}

OWN_FRAME uint32_t shape_mixed(capture_function capture, unsigned variant)
{
    static fixture_function *const next[] = {shape_vla, shape_realigned_alloca, shape_realigned,
                                             shape_recursive};
    uint32_t id = variant < 4 ? shifted(next[variant], capture, variant)
                              : shifted(shape_mixed, capture, variant / 3);
    KEEP(id);
    return id;
}

static struct {
    capture_function capture;
    unsigned variant;
    uint32_t id;
} job;

static void do_job(void)
{
    job.id = shape_mixed(job.capture, job.variant);
}

static void set_job(capture_function capture, unsigned variant)
{
    job.capture = capture;
    job.variant = variant;
}

static int compare_by_job(const void *a, const void *b)
{
    do_job();
    return memcmp(a, b, 1);
}

uint32_t shape_callback(capture_function capture, unsigned variant)
{
    char letters[] = "ba";
    set_job(capture, variant);
    qsort(letters, 2, 1, compare_by_job);
    return job.id;
}

static void *run_thread(void *unused)
{
    do_job();
    return unused;
}

uint32_t shape_thread(capture_function capture, unsigned variant)
{
    pthread_attr_t attributes;
    pthread_t thread;
    set_job(capture, variant);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    if (pthread_create(&thread, &attributes, run_thread, NULL) != 0) abort();
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return job.id;
}

/* Reading past either end of it is fatal. */
static stack_t guarded_stack(void)
{
    static char *pages;
    if (!pages)
        pages = mmap(NULL, SMALL_STACK_BYTES + 2 * GUARD_BYTES, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(pages + GUARD_BYTES, SMALL_STACK_BYTES, PROT_READ | PROT_WRITE) != 0) abort();
    return (stack_t){.ss_sp = pages + GUARD_BYTES, .ss_size = SMALL_STACK_BYTES};
}

uint32_t shape_fiber(capture_function capture, unsigned variant)
{
    static ucontext_t scheduler;
    static ucontext_t fiber;
    set_job(capture, variant);
    getcontext(&fiber);
    fiber.uc_stack = guarded_stack();
    fiber.uc_link = &scheduler;
    makecontext(&fiber, do_job, 0);
    swapcontext(&scheduler, &fiber);
    return job.id;
}

static void handle_signal(int number)
{
    (void)number;
    do_job();
}

static uint32_t raise_signal(void)
{
    raise(SIGUSR1);
    return job.id;
}

uint32_t shape_signal(capture_function capture, unsigned variant)
{
    set_job(capture, variant % 2);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, NULL);
    return shape_mixed(raise_signal, variant);
}

uint32_t shape_signal_stack(capture_function capture, unsigned variant)
{
    stack_t stack = guarded_stack();
    stack_t before;
    set_job(capture, variant % 2);
    sigaltstack(&stack, &before);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal, .sa_flags = SA_ONSTACK},
              NULL);
    uint32_t id = shape_mixed(raise_signal, variant);
    sigaltstack(&before, NULL);
    return id;
}
