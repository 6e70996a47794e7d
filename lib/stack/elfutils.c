#include "stack/elfutils.h"

#include <pthread.h>

#include "stack/binding.h"

#define ELFUTILS_BINDING(name) BINDING(elfutils_api, name, name),

elfutils_api elfutils;
static bool loaded;

static void load(void)
{
    static const binding bindings[] = {ELFUTILS_FUNCTIONS(ELFUTILS_BINDING){0}};
    loaded = binding_open("libdw.so.1", bindings, &elfutils) &&
             elfutils.elf_version(EV_CURRENT) != EV_NONE;
}

bool elfutils_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}
