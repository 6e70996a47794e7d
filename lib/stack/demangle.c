#include "stack/demangle.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static char *(*demangler)(const char *symbol, char *buffer, size_t *length, int *out_status);
static void (*release)(void *block) = free;

/* Loading the system's libstdc++ in the ordinary way would give it to an engine that is loaded
 * later and needs a newer one. So it goes in a namespace of its own, with a C library of its own.
 */
static void load_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        library = dlmopen(LM_ID_NEWLM, "libstdc++.so.6", RTLD_NOW);
        void *own_free = library ? dlsym(library, "free") : NULL;
        memcpy((void *)&release, (void *)&own_free, sizeof own_free);
    }
    void *address = library && release ? dlsym(library, "__cxa_demangle") : NULL;
    memcpy((void *)&demangler, (void *)&address, sizeof address);
    if (!address) (void)dlerror();
}

static size_t own_length(const char *symbol)
{
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm.", ".localalias"};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(symbol, suffixes[i]);
        if (suffix && suffix > symbol && suffix < symbol + length)
            length = (size_t)(suffix - symbol);
    }
    return length;
}

void demangle_symbol(text *out, const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t start = out->length;
    text_add_span(out, symbol, own_length(symbol));
    if (out->failed || strncmp(symbol, "_Z", 2) != 0) return;
    pthread_once(&once, load_demangler);
    int status = 0;
    char *name = demangler ? demangler(out->data + start, NULL, NULL, &status) : NULL;
    if (!name) return;
    out->length = start;
    text_add(out, name);
    release(name);
}
