#include "common/module.h"

#include <dlfcn.h>

#include "support/support.h"

static void count(const char *name, probe_span code, void *context)
{
    cr_assert_eq(strncmp(name, "sample_", strlen("sample_")), 0, "%s", name);
    cr_assert_lt(code.begin, code.end);
    ++*(int *)context;
}

static void check_exports(const char *path)
{
    uintptr_t function = (uintptr_t)dlsym(dlopen(path, RTLD_NOW), "sample_leaf");
    probe_module module;
    char found_path[PATH_MAX];
    cr_assert(probe_module_at(function, &module, found_path));
    cr_assert_str_eq(found_path, path);
    cr_assert_eq(probe_module_export(&module, "sample_leaf"), function);
    cr_assert_eq(probe_module_export(&module, "sample_"), 0);
    cr_assert_eq(probe_module_export(&module, "pthread_create"), 0, "it is only imported");
    int exports = 0;
    probe_module_each_export(&module, "sample_", count, &exports);
    cr_assert_eq(exports, 3);
}

Test(module, reads_exports_through_either_hash_table)
{
    check_exports(LIBRARY);
    check_exports(OLD_HASH);
}

Test(module, finds_none_for_the_stack)
{
    probe_module module;
    cr_assert_not(probe_module_at((uintptr_t)&module, &module, NULL));
}
