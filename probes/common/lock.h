/* A probe's own lock. */
#ifndef COMMON_LOCK_H
#define COMMON_LOCK_H

#include <pthread.h>
#include <stdbool.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define PROBE_ONE_THREAD __libc_single_threaded
#else
#define PROBE_ONE_THREAD false
#endif

/* Defines NAME_take and NAME_drop, for a mutex that no other thread holds across a fork. The
 * library's fork handlers were registered earlier, and so take its locks later: it may be called
 * with this one held. It is skipped until the process has a second thread, so nothing that starts
 * one may be called with it held. */
#define PROBE_LOCK(name)                                                                           \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;                                       \
    static bool name##_locked;                                                                     \
    static inline void name##_take(void)                                                           \
    {                                                                                              \
        if (PROBE_ONE_THREAD) return;                                                              \
        pthread_mutex_lock(&(name));                                                               \
        name##_locked = true;                                                                      \
    }                                                                                              \
    static inline void name##_drop(void)                                                           \
    {                                                                                              \
        if (!name##_locked) return;                                                                \
        name##_locked = false;                                                                     \
        pthread_mutex_unlock(&(name));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void name##_prepare_for_fork(void)                         \
    {                                                                                              \
        pthread_atfork(name##_take, name##_drop, name##_drop);                                     \
    }

#endif
