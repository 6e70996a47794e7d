/* Opens a plug-in, and closes it again. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    return plugin ? dlclose(plugin) : 1;
}
