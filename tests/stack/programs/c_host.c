/* A C program that has made a tensor, and then loads a C++ module and calls one of its functions.
 */
#include <dlfcn.h>
#include <string.h>

unsigned library_capture(void);

int main(int argc, char **argv)
{
    if (argc != 3 || !library_capture()) return 2;
    if (!dlopen("libunwind.so.8", RTLD_LAZY | RTLD_NOLOAD)) return 3;
    void *module = dlopen(argv[1], RTLD_NOW);
    void *address = module ? dlsym(module, argv[2]) : NULL;
    if (!address) return 4;
    int (*function)(void) = NULL;
    memcpy((void *)&function, (void *)&address, sizeof address);

    return function() == 1 ? 0 : 1;
}
