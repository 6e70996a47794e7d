/* A lock of one word, for sections that are short and rarely contended. All zero is unlocked. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define LOCK_ONE_THREAD __libc_single_threaded
#else
#define LOCK_ONE_THREAD false
#endif

typedef struct lock {
    atomic_int taken;
} lock;

__attribute__((cold)) void lock_wait(lock *guard);

static inline bool lock_try(lock *guard)
{
    /* As malloc does, skip the bus lock until the process has a second thread. */
    if (__builtin_expect(LOCK_ONE_THREAD, 1)) {
        if (__builtin_expect(atomic_load_explicit(&guard->taken, memory_order_relaxed), 0))
            return false;
        atomic_store_explicit(&guard->taken, 1, memory_order_relaxed);
        return true;
    }
    return atomic_exchange_explicit(&guard->taken, 1, memory_order_acquire) == 0;
}

static inline void lock_take(lock *guard)
{
    if (__builtin_expect(!lock_try(guard), 0)) lock_wait(guard);
}

static inline void lock_drop(lock *guard)
{
    atomic_store_explicit(&guard->taken, 0, memory_order_release);
}

#endif
