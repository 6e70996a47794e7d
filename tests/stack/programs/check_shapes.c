/* Captures every shape in a build of shapes.c, and compares it with libunwind's stack and libgcc's.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"
#include "stack/capture.h"
#include "stack/unwinder.h"

enum { VARIANTS = 48, ROUNDS = 3 };

enum { CAN_LEARN = UNWINDER_HAS_RULES };

typedef struct shape {
    const char *name;
    bool learnable;
    bool libgcc_knows; /* it guesses past the start of a fiber */
} shape;

static const shape shapes[] = {
    {"shape_thread", true, true},       {"shape_recursive", true, true},
    {"shape_deep", true, true},         {"shape_alloca", true, true},
    {"shape_vla", true, true},          {"shape_realigned", true, true},
    {"shape_huge", true, true},         {"shape_realigned_alloca", true, true},
    {"shape_mixed", true, true},        {"shape_callback", true, true},
    {"shape_fiber", true, false},       {"shape_signal", false, true},
    {"shape_signal_stack", false, true}};

static const shape *current;
static void *expected[STACK_DEFAULT_DEPTH + 8];
static int expected_first;
static int expected_count;

OWN_FRAME static uint32_t capture(void)
{
    expected_count = current->libgcc_knows ? backtrace(expected, COUNT_OF(expected)) : 0;
    for (expected_first = 0; expected_first < expected_count; expected_first++)
        if (expected[expected_first] == __builtin_return_address(0)) break;
    uint32_t id = stack_capture(__builtin_frame_address(0));
    KEEP(id);
    return id;
}

static bool agrees_with_libgcc(const stack_table *table, const stack_trace *trace)
{
    uint32_t depth = (uint32_t)(expected_count - expected_first);
#ifdef __aarch64__
    /* There, libunwind 1.8 leaves out the frame that starts a thread. */
    if (!trace->truncated && trace->depth == depth - 1) depth--;
#endif
    if (trace->truncated != (depth > STACK_DEFAULT_DEPTH)) return false;
    if (trace->depth != (trace->truncated ? STACK_DEFAULT_DEPTH : depth)) return false;
    unsigned interrupted = 0;
    for (uint32_t i = 0; i < trace->depth; i++) {
        void *address = expected[(uint32_t)expected_first + i];
        Dl_info info;
        struct link_map *module = NULL;
        /* An emulator's return from a signal is in no module. */
        if (!dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP)) {
            if (current->learnable || table->frames.items[trace->frames[i] - 1].module)
                return false;
            continue;
        }
        uint64_t excess =
            table->frames.items[trace->frames[i] - 1].offset + module->l_addr - (uintptr_t)address;
        if (excess > 1) return false;
        interrupted += (unsigned)excess;
    }
    return interrupted == !current->learnable;
}

static bool is_right(uint32_t id)
{
    stack_table table = {0};
    bool right = stack_export(id, &table) == 1 &&
                 (current->libgcc_knows ? agrees_with_libgcc(&table, table.stacks.items)
                                        : !CAN_LEARN || !table.stacks.items[0].truncated);
    stack_table_destroy(&table);
    return right;
}

/* The first round learns, the second verifies what was learnt, and the third trusts it. */
static const char *check(fixture_function *function)
{
    static uint32_t ids[VARIANTS];
    stack_health learnt = {0};
    for (volatile unsigned call = 0; call < ROUNDS * VARIANTS; call++) {
        unsigned variant = call % VARIANTS;
        if (call == VARIANTS) learnt = stack_get_health();
        stack_set_verify(call < 2 * VARIANTS);
        uint32_t id = function(capture, variant);
        if (call < VARIANTS) ids[variant] = id;
        if (id != ids[variant]) return "one stack has two ids";
        if (call < VARIANTS && !is_right(id)) return "differs from libgcc";
    }
    stack_health now = stack_get_health();
    if (now.mismatched) return "differs from libunwind";
    if (!CAN_LEARN && now.verified) return "was not left to libunwind";
    if (CAN_LEARN && current->learnable) {
        if (now.unrecognised != learnt.unrecognised) return "was not recognised";
        if (now.verified < learnt.verified + VARIANTS) return "was not verified";
    }
    return now.problem;
}

int main(int argc, char **argv)
{
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW) : dlopen(NULL, RTLD_NOW);
    int failures = 0;
    backtrace(expected, 1); /* loads libgcc */
    for (current = shapes; current < shapes + COUNT_OF(shapes); current++) {
        void *address = module ? dlsym(module, current->name) : NULL;
        fixture_function *function = NULL;
        memcpy((void *)&function, (void *)&address, sizeof address);
        const char *failure = function ? check(function) : "is missing";
        printf("%s: %s\n", current->name, failure ? failure : "right");
        failures += failure != NULL;
    }
    return failures;
}
