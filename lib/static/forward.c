/* The static library's public functions. A process has one ledger, so if the shared library is
 * loaded too, as it is for the probes, they all lead there and the static copy stays idle.
 *
 * Each is one jump through a pointer. It must add no frame, since a public function reads its
 * caller's stack from its own, and C cannot promise a tail call. They are hidden, so that no other
 * module can bind to them before the pointers are set. */
#include <dlfcn.h>
#include <link.h>

#include "base/array.h"

#if defined(__x86_64__)
#define JUMP_THROUGH(pointer) "endbr64\n jmp *" pointer "(%rip)\n"
#elif defined(__aarch64__)
#define JUMP_THROUGH(pointer)                                                                      \
    "hint 34\n adrp x16, " pointer "\n ldr x16, [x16, :lo12:" pointer "]\n br x16\n"
#endif

typedef void (*function)(void);

/* clang-format off */
#define FORWARD(name)                                                                              \
    void tidy_own_##name(void);                                                                    \
    __attribute__((used)) function tidy_target_##name = tidy_own_##name;                           \
    __asm__(".pushsection .text\n"                                                                 \
            ".p2align 4\n"                                                                         \
            ".globl tidy_" #name "\n"                                                              \
            ".hidden tidy_" #name "\n"                                                             \
            ".type tidy_" #name ", %function\n"                                                    \
            "tidy_" #name ":\n"                                                                    \
            ".cfi_startproc\n"                                                                     \
            JUMP_THROUGH("tidy_target_" #name)                                                     \
            ".cfi_endproc\n"                                                                       \
            ".size tidy_" #name ", . - tidy_" #name "\n"                                           \
            ".popsection");
/* clang-format on */
#include "public_functions.inc"
#undef FORWARD

static const struct {
    const char *name;
    function *target;
} forwards[] = {
#define FORWARD(name) {"tidy_" #name, &tidy_target_##name},
#include "public_functions.inc"
#undef FORWARD
};

/* Inside a plug-in, the copy must outlast dlclose, since threads and the exit handler point into
 * it.
 */
static void stay_loaded(void)
{
    Dl_info self;
    struct link_map *module = NULL;
    if (dladdr1(forwards, &self, (void **)&module, RTLD_DL_LINKMAP) && module && *module->l_name)
        (void)dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* All or none: an older library that lacks a function is left alone, and each copy then records
 * its own tensors. */
__attribute__((constructor(101))) static void forward_to_the_shared_library(void)
{
    int host_errno = REAL_ERRNO;
    void *shared = dlopen(TIDYSCOPE_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    union {
        void *symbol;
        function call;
    } found[COUNT_OF(forwards)];
    size_t count = 0;
    while (shared && count < COUNT_OF(forwards) &&
           (found[count].symbol = dlsym(shared, forwards[count].name)))
        count++;
    for (size_t i = 0; count == COUNT_OF(forwards) && i < count; i++)
        *forwards[i].target = found[i].call;
    stay_loaded();
    (void)dlerror();
    REAL_ERRNO = host_errno;
}
