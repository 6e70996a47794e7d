/* A C program that has made a tensor, and then loads a C++ module and calls one of its functions.
 */
#include <dlfcn.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

int main(int argc, char **argv)
{
    tidy_tensor_info info;
    tidy_tensor tensor = tidy_tensor_new(tidy_device_host(), TIDY_F32, 0, NULL);
    if (argc != 3 || tidy_tensor_describe(tensor, &info) != TIDY_OK || !info.stack.id) return 2;
    tidy_dispose(tensor);
    if (!dlopen("libunwind.so.8", RTLD_LAZY | RTLD_NOLOAD) &&
        !dlopen("libunwind-aarch64.so.8", RTLD_LAZY | RTLD_NOLOAD))
        return 3;
    void *module = dlopen(argv[1], RTLD_NOW);
    void *address = module ? dlsym(module, argv[2]) : NULL;
    if (!address) return 4;
    int (*function)(void) = NULL;
    memcpy((void *)&function, (void *)&address, sizeof address);

    return function() == 1 ? 0 : 1;
}
