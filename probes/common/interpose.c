#include "common/interpose.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ENGINE_MODULES = 16 };

typedef struct module_span {
    uintptr_t begin;
    uintptr_t end;
} module_span;

/* A slot is claimed through `begin`, and holds no address until `end` is set. */
static struct {
    _Atomic uintptr_t begin;
    _Atomic uintptr_t end;
} engine_modules[MAX_ENGINE_MODULES];

static _Thread_local unsigned depth;

typedef struct module_query {
    uintptr_t address; /* the module that holds it, or if 0 ... */
    size_t skip;       /* ... the one after this many */
    module_span span;
    char path[PATH_MAX];
} module_query;

static int match_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    module_query *query = context;
    module_span span = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type != PT_LOAD) continue;
        uintptr_t begin = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        uintptr_t end = begin + info->dlpi_phdr[i].p_memsz;
        if (begin < span.begin) span.begin = begin;
        if (end > span.end) span.end = end;
    }
    if (query->address) {
        if (query->address < span.begin || query->address >= span.end) return 0;
    } else if (query->skip > 0) {
        query->skip--;
        return 0;
    }
    query->span = span;
    snprintf(query->path, sizeof query->path, "%s", info->dlpi_name);
    return 1;
}

/* The path is copied out because dlopen, called inside dl_iterate_phdr, could deadlock. */
static bool find_module(module_query *query, uintptr_t address, size_t index)
{
    query->address = address;
    query->skip = index;
    return dl_iterate_phdr(match_module, query) != 0;
}

static void *search_loaded_modules(const char *name, module_query *query)
{
    if (!find_module(query, (uintptr_t)engine_modules, 0)) return NULL;
    module_span own = query->span;
    for (size_t i = 0; find_module(query, 0, i); i++) {
        void *module = query->path[0] ? dlopen(query->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!module) continue;
        void *found = dlsym(module, name);
        dlclose(module);
        if (found && ((uintptr_t)found < own.begin || (uintptr_t)found >= own.end)) return found;
    }
    return NULL;
}

static void adopt_module(const module_query *module)
{
    for (size_t i = 0; i < MAX_ENGINE_MODULES; i++) {
        uintptr_t held = 0;
        if (atomic_compare_exchange_strong(&engine_modules[i].begin, &held, module->span.begin)) {
            /* Never closed: its addresses are remembered. */
            (void)dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);
            engine_modules[i].end = module->span.end;
            return;
        }
        if (held == module->span.begin) return;
    }
}

/* Not inlined, so that only a first call pays for the path's room on the stack. */
__attribute__((noinline)) static probe_function look_up(const char *name)
{
    PROBE_KEEP_ERRNO;
    module_query query;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) found = search_loaded_modules(name, &query);
    if (found && find_module(&query, (uintptr_t)found, 0)) adopt_module(&query);
    (void)dlerror(); /* the host must not read our misses as its own */
    probe_function function = NULL;
    memcpy(&function, &found, sizeof function);
    return function;
}

probe_function probe_find(probe_symbol *symbol)
{
    probe_function function = symbol->function;
    if (function || symbol->absent) return function;
    function = look_up(symbol->name);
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
    for (size_t i = 0; find_module(&query, 0, i); i++)
        if (strcmp(basename(query.path), file_name) == 0) adopt_module(&query);
}

static bool in_engine(uintptr_t address)
{
    for (size_t i = 0; i < MAX_ENGINE_MODULES && engine_modules[i].begin; i++) {
        if (address >= engine_modules[i].begin && address < engine_modules[i].end) return true;
    }
    return false;
}

probe_call probe_call_begin(const void *return_address)
{
    bool nested = depth++ > 0;
    return (probe_call){nested, !nested && !in_engine((uintptr_t)return_address)};
}

void probe_call_end(const probe_call *call)
{
    (void)call;
    depth--;
}
