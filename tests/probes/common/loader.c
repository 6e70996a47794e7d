/* loader MODULE ARGUMENT...: opens a module locally, as Node and Python do, and calls its main. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 2) return 2;
    void *module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void *found = module ? dlsym(module, "main") : NULL;
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*module_main)(int, char **) = NULL;
    memcpy(&module_main, &found, sizeof module_main);
    return module_main(argc - 1, argv + 1);
}
