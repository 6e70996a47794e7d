#include "common/interpose.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/module.h"

enum { MAX_ENGINE_MODULES = 16 };

/* A slot is claimed through `begin`, and holds no address until `end` is set. */
static struct {
    _Atomic uintptr_t begin;
    _Atomic uintptr_t end;
} engine_modules[MAX_ENGINE_MODULES];

_Thread_local unsigned probe_depth;

typedef struct module_query {
    probe_module module;
    char path[PATH_MAX];
} module_query;

/* Searches what the module depends on too. */
static void *search_module(const char *path, const char *name)
{
    void *module = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!module) return NULL;
    void *found = dlsym(module, name);
    dlclose(module);
    probe_module own;
    if (!found || !probe_module_at((uintptr_t)engine_modules, &own, NULL)) return NULL;
    return probe_span_holds(own.span, (uintptr_t)found) ? NULL : found;
}

static void *search_loaded_modules(const char *name, module_query *query)
{
    for (size_t i = 0; probe_module_numbered(i, &query->module, query->path); i++) {
        void *found = search_module(query->path, name);
        if (found) return found;
    }
    return NULL;
}

static void adopt_module(probe_span span, const char *path)
{
    for (size_t i = 0; i < MAX_ENGINE_MODULES; i++) {
        uintptr_t held = 0;
        if (atomic_compare_exchange_strong(&engine_modules[i].begin, &held, span.begin)) {
            /* Never closed: its addresses are remembered. */
            (void)dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
            engine_modules[i].end = span.end;
            return;
        }
        if (held == span.begin) return;
    }
}

/* Not inlined, so that only a first call pays for the path's room on the stack. */
__attribute__((noinline)) probe_function probe_find_for(const char *caller, const char *name)
{
    PROBE_KEEP_ERRNO;
    module_query query;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) found = caller ? search_module(caller, name) : search_loaded_modules(name, &query);
    if (found && probe_module_at((uintptr_t)found, &query.module, query.path))
        adopt_module(query.module.span, query.path);
    (void)dlerror(); /* the host must not read our misses as its own */
    probe_function function = NULL;
    memcpy(&function, &found, sizeof function);
    return function;
}

probe_function probe_find(probe_symbol *symbol)
{
    probe_function function = symbol->function;
    if (function || symbol->absent) return function;
    function = probe_find_for(NULL, symbol->name);
    if (function) symbol->function = function;
    else symbol->absent = true;
    return function;
}

probe_function probe_require(probe_symbol *symbol)
{
    probe_function function = probe_find(symbol);
    if (function) return function;
    dprintf(STDERR_FILENO, "tidyscope: %s was called, and no loaded library defines it\n",
            symbol->name);
    _exit(127);
}

void probe_count_as_engine(const char *file_name)
{
    PROBE_KEEP_ERRNO;
    module_query query;
    for (size_t i = 0; probe_module_numbered(i, &query.module, query.path); i++)
        if (strcmp(basename(query.path), file_name) == 0)
            adopt_module(query.module.span, query.path);
}

bool probe_in_engine(uintptr_t address)
{
    for (size_t i = 0; i < MAX_ENGINE_MODULES && engine_modules[i].begin; i++) {
        if (address >= engine_modules[i].begin && address < engine_modules[i].end) return true;
    }
    return false;
}
