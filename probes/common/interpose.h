/* Standing between a program and its engine: finding the real function, telling the program's
 * calls from the engine's own, and leaving errno alone. Each probe has its own copy of this state.
 *
 *     PROBE_EXPORT engine_tensor *engine_new(size_t size)
 *     {
 *         PROBE_CALL(call);
 *         engine_tensor *tensor = PROBE_REAL(engine_new)(size);
 *         PROBE_KEEP_ERRNO;
 *         if (call.from_host && tensor) tidy_note_new(tensor, ...);
 *         return tensor;
 *     }
 */
#ifndef COMMON_INTERPOSE_H
#define COMMON_INTERPOSE_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define PROBE_EXPORT __attribute__((visibility("default")))

typedef void (*probe_function)(void);

typedef struct probe_symbol {
    const char *name;
    _Atomic probe_function function;
    atomic_bool absent;
} probe_symbol;

/* The next definition after the probe's own, or failing that the one in any loaded library, even
 * one that was opened locally. That library then stays loaded, and counts as the engine. Either
 * answer is remembered, so ask only once the engine is in use. Keeps errno. */
__attribute__((cold)) probe_function probe_find(probe_symbol *symbol);

/* Likewise, but among local libraries only those that the module at the path `caller` is linked to,
 * and nothing is remembered. For an engine of which a process may hold several copies. */
probe_function probe_find_for(const char *caller, const char *name);

/* For a function that the program has called, or that every version of the engine has. Without one
 * the process ends as the dynamic linker would have ended it: with a message and status 127. */
__attribute__((cold)) probe_function probe_require(probe_symbol *symbol);

/* The engine's function of a declared name, with its type. PROBE_OPTIONAL may give NULL. */
#define PROBE_REAL(function) PROBE_LOOK_UP(probe_require, function)
#define PROBE_OPTIONAL(function) PROBE_LOOK_UP(probe_find, function)
#define PROBE_LOOK_UP(how, wanted)                                                                 \
    __extension__({                                                                                \
        static probe_symbol probe_cached = {.name = #wanted};                                      \
        probe_function probe_known = probe_cached.function;                                        \
        (__typeof__(&(wanted)))(probe_known ? probe_known : (how)(&probe_cached));                 \
    })

/* From now on, calls from the loaded module with this file name are the engine's own. */
void probe_count_as_engine(const char *file_name);

typedef struct probe_call {
    bool nested;    /* another hook is running on this thread */
    bool from_host; /* not nested, nor made by the engine, as from one of its worker threads */
} probe_call;

bool probe_in_engine(uintptr_t address);

/* How many hooks are running on this thread. */
extern _Thread_local unsigned probe_depth;

static inline probe_call probe_call_begin(const void *return_address)
{
    bool nested = probe_depth++ > 0;
    return (probe_call){nested, !nested && !probe_in_engine((uintptr_t)return_address)};
}

static inline void probe_call_end(const probe_call *call)
{
    (void)call;
    probe_depth--;
}

/* Opens a hook, until the end of the block. Use it in the exported function itself. */
#define PROBE_CALL(name)                                                                           \
    const probe_call name __attribute__((cleanup(probe_call_end))) =                               \
        probe_call_begin(__builtin_return_address(0))

static inline void probe_restore_errno(const int *saved)
{
    errno = *saved;
}

/* At the end of the block, errno is what it is here. */
#define PROBE_KEEP_ERRNO                                                                           \
    const int probe_errno __attribute__((cleanup(probe_restore_errno), unused)) = errno

#endif
