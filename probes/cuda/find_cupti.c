#include "cuda/find_cupti.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_in(const char *root, const char *folder, int flags)
{
    static const char *const sonames[] = {"libcupti.so.13", "libcupti.so.12"};
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof sonames / sizeof sonames[0]; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s", root, folder, sonames[i]) < (int)sizeof path)
            library = dlopen(path, RTLD_NOW | flags);
    }
    return library;
}

static void *open_in_toolkit(const char *root)
{
    static const char *const folders[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/",
                                          "/cuda_cupti/lib/"};
    void *library = NULL;
    for (size_t i = 0; root && *root && !library && i < sizeof folders / sizeof folders[0]; i++)
        library = open_in(root, folders[i], 0);
    return library;
}

static int find_runtime(struct dl_phdr_info *module, size_t size, void *out_folder)
{
    (void)size;
    const char *name = strstr(module->dlpi_name, "/libcudart.");
    if (name)
        snprintf(out_folder, PATH_MAX, "%.*s/..", (int)(name - module->dlpi_name),
                 module->dlpi_name);
    return name != NULL;
}

/* A Toolkit has it under the runtime's root; Python's wheels have it in a package next door. */
static void *open_beside_runtime(void)
{
    char root[PATH_MAX + 4] = "";
    if (!dl_iterate_phdr(find_runtime, root)) return NULL;
    void *library = open_in_toolkit(root);
    memcpy(root + strlen(root), "/..", 4);
    return library ? library : open_in_toolkit(root);
}

void *tidy_cuda_probe_open_cupti(void)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    const char *chosen = secure_getenv("TIDYSCOPE_CUPTI");
    void *library = NULL;
    if (chosen && *chosen) {
        library = dlopen(chosen, RTLD_NOW);
    } else {
        /* Two copies in one process would each think that they are the only one. */
        library = open_in("", "", RTLD_NOLOAD);
        if (!library) library = open_beside_runtime();
        if (!library) library = open_in("", "", 0);
        for (size_t i = 0; !library && i < sizeof variables / sizeof variables[0]; i++)
            library = open_in_toolkit(secure_getenv(variables[i]));
        if (!library) library = open_in_toolkit("/usr/local/cuda");
        if (!library) library = open_in_toolkit("/opt/cuda");
    }
    (void)dlerror();
    return library;
}
