/* Which ggml a call is meant for. Projects bring their own copies, whose structs differ, and one
 * process may open several of them locally: a call must reach the copy that its caller would have
 * been bound to. All of these keep errno. */
#ifndef GGML_ENGINE_H
#define GGML_ENGINE_H

#include "common/interpose.h"
#include "ggml/api.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names */
#define ENGINE_NUMBER(name, ...) ENGINE_##name,
#define ENGINE_TYPE(name, result, ...) typedef result name##_type(__VA_ARGS__);
/* NOLINTEND(bugprone-macro-parentheses) */

enum { GGML_HOOKED_LIST(ENGINE_NUMBER) GGML_CALLED_LIST(ENGINE_NUMBER) ENGINE_FUNCTION_COUNT };
GGML_HOOKED_LIST(ENGINE_TYPE)
GGML_CALLED_LIST(ENGINE_TYPE)

/* Lasts as long as the process. */
typedef struct engine engine;

engine *engine_of_caller(const void *return_address);

/* Whether it has all that the probe calls. One that has not is only passed on to. */
bool engine_watched(engine *ggml);

probe_function engine_function(engine *ggml, int number);

/* The real function of a name. */
#define ENGINE(ggml, name) ((name##_type *)engine_function(ggml, ENGINE_##name))

#endif
