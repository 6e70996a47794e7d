/* Which ggml a call is meant for. Projects bring their own copies, whose structs differ, and one
 * process may open several of them locally: a call must reach the copy that its caller would have
 * been bound to. All of these keep errno. */
#ifndef GGML_ENGINE_H
#define GGML_ENGINE_H

#include "common/interpose.h"
#include "common/module.h"
#include "ggml/api.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#define ENGINE_NUMBER(name, ...) ENGINE_##name,
#define ENGINE_TYPE(name, result, ...) typedef result name##_type(__VA_ARGS__);
/* NOLINTEND(bugprone-macro-parentheses) */

enum { GGML_HOOKED_LIST(ENGINE_NUMBER) GGML_CALLED_LIST(ENGINE_NUMBER) ENGINE_FUNCTION_COUNT };
GGML_HOOKED_LIST(ENGINE_TYPE)
GGML_CALLED_LIST(ENGINE_TYPE)

enum { ENGINE_UNASKED, ENGINE_WATCHED, ENGINE_DECLINED };

/* The functions as one calling module sees them. It lasts as long as the process. */
typedef struct engine {
    probe_span caller;
    struct engine *next;
    char *path;  /* the caller's; NULL to take what any module defines */
    bool unsure; /* the caller knows no ggml, so this was a tail call or a foreign one */
    _Atomic int watched;
    _Atomic probe_function functions[ENGINE_FUNCTION_COUNT];
} engine;

extern engine *_Atomic engine_list __attribute__((visibility("hidden")));
extern _Thread_local engine *engine_latest; /* the thread's last that was not unsure */

/* For a caller that is unsure, or new, in which case `found` is NULL. */
engine *engine_of_stranger(engine *found, const void *return_address);

static inline engine *engine_of_caller(const void *return_address)
{
    engine *found = engine_list;
    while (found && !probe_span_holds(found->caller, (uintptr_t)return_address))
        found = found->next;
    if (!found || found->unsure) return engine_of_stranger(found, return_address);
    engine_latest = found;
    return found;
}

/* What the next two do the first time. */
__attribute__((cold)) bool engine_decide(engine *ggml);
__attribute__((cold)) probe_function engine_look_up(engine *ggml, int number);

/* Whether it has all that the probe calls. One that has not is only passed on to. */
static inline bool engine_watched(engine *ggml)
{
    int watched = ggml->watched;
    return watched == ENGINE_UNASKED ? engine_decide(ggml) : watched == ENGINE_WATCHED;
}

static inline probe_function engine_function(engine *ggml, int number)
{
    probe_function function = ggml->functions[number];
    return function ? function : engine_look_up(ggml, number);
}

/* The real function of a name. */
#define ENGINE(ggml, name) ((name##_type *)engine_function(ggml, ENGINE_##name))

#endif
