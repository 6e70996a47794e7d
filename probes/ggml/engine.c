#include "ggml/engine.h"

#include <stdlib.h>
#include <string.h>
#include <tidyscope/probe.h>

#define SYMBOL_ROW(function, ...) {.name = #function},
static probe_symbol symbols[] = {GGML_HOOKED_LIST(SYMBOL_ROW) GGML_CALLED_LIST(SYMBOL_ROW)};

engine *_Atomic engine_list;
static engine any_engine;
_Thread_local engine *engine_latest;

static probe_function find_for(const char *path, int number)
{
    return probe_find_for(path, symbols[number].name);
}

__attribute__((noinline)) static engine *meet_caller(uintptr_t address)
{
    PROBE_KEEP_ERRNO;
    probe_module module;
    char path[PATH_MAX];
    engine *made = probe_module_at(address, &module, path) ? calloc(1, sizeof *made) : NULL;
    if (!made) return &any_engine;
    made->caller = module.span;
    made->path = strdup(path);
    made->unsure = !find_for(path, ENGINE_ggml_init);
    made->next = engine_list;
    while (!atomic_compare_exchange_weak(&engine_list, &made->next, made)) continue;
    return made;
}

engine *engine_of_stranger(engine *found, const void *return_address)
{
    if (!found) found = meet_caller((uintptr_t)return_address);
    if (found->unsure) return engine_latest ? engine_latest : &any_engine;
    engine_latest = found;
    return found;
}

static probe_function find(engine *ggml, int number)
{
    probe_function function = ggml->path ? find_for(ggml->path, number) : NULL;
    if (function) ggml->functions[number] = function;
    return function;
}

probe_function engine_look_up(engine *ggml, int number)
{
    probe_function function = find(ggml, number);
    if (!function) function = probe_require(&symbols[number]);
    ggml->functions[number] = function;
    return function;
}

static bool has(engine *ggml, int number)
{
    return (ggml->path ? find(ggml, number) : probe_find(&symbols[number])) != NULL;
}

bool engine_decide(engine *ggml)
{
    PROBE_KEEP_ERRNO;
    bool complete = true;
    for (int number = ENGINE_ggml_version + 1; number < ENGINE_FUNCTION_COUNT; number++)
        complete = complete && has(ggml, number);
    if (!complete)
        tidy_probe_report("ggml", TIDY_COVERAGE_NONE,
                          "the probe declined, because this ggml lacks functions that it calls");
    else if (has(ggml, ENGINE_ggml_version))
        tidy_probe_report("ggml", TIDY_COVERAGE_FULL, ENGINE(ggml, ggml_version)());
    else tidy_probe_report("ggml", TIDY_COVERAGE_FULL, "unknown version");
    ggml->watched = complete ? ENGINE_WATCHED : ENGINE_DECLINED;
    return complete;
}
