/* A probe's own lock. */
#ifndef COMMON_LOCK_H
#define COMMON_LOCK_H

#include <pthread.h>

/* Defines NAME_take and NAME_drop, for a mutex that no other thread holds across a fork. The
 * library's fork handlers were registered earlier, and so take its locks later: it may be called
 * with this one held. */
#define PROBE_LOCK(name)                                                                           \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;                                       \
    static void name##_take(void)                                                                  \
    {                                                                                              \
        pthread_mutex_lock(&(name));                                                               \
    }                                                                                              \
    static void name##_drop(void)                                                                  \
    {                                                                                              \
        pthread_mutex_unlock(&(name));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void name##_prepare_for_fork(void)                         \
    {                                                                                              \
        pthread_atfork(name##_take, name##_drop, name##_drop);                                     \
    }

#endif
