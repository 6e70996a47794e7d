/* two_copies MODULE...: opens each module locally, and runs it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!module) return puts(dlerror());
        (__extension__(void (*)(void)) dlsym(module, "plugin_run"))();
    }
    return 0;
}
