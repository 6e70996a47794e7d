#include <dlfcn.h>
#include <stdio.h>

#include "stack/compiled/build.h"
#include "stack/helpers.h"

static void check_shapes(const char *flags)
{
    test_result result = test_run(CHECK_SHAPES, build_module("shapes.so", "shapes.c", flags));
    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    assert_contains(result.out, "shape_signal_stack: right");
}

Test(shapes, are_right_unoptimised)
{
    check_shapes("-O0");
}

Test(shapes, are_right_without_frame_pointers)
{
    check_shapes("-O2 -fomit-frame-pointer");
}

Test(shapes, are_right_with_frame_pointers_and_no_build_id)
{
    check_shapes("-O2 -fno-omit-frame-pointer -Wl,--build-id=none");
}

Test(shapes, end_where_there_is_no_unwind_information)
{
    const char *path = build_module("bare.so", "padded.c",
                                    "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables");
    const stack_table *table =
        fixture_resolve(fixture_entry(dlopen(path, RTLD_NOW))(fixture_capture, 0));
    cr_assert_eq(table->stacks.items[0].depth, 1);
    cr_assert(table->stacks.items[0].truncated);
    cr_assert_str_eq(fixture_location(table, 0).function, "enter");
}

/* Each build takes the last one's path and address. With the first one's frame size, the second's
 * caller would be looked for beyond the top of the stack. */
static void check_reloading(const char *flags)
{
    static const int pads[] = {4000000, 1000, 2000, 4000000, 1000};
    uintptr_t previous = UINTPTR_MAX;
    int same_address = 0;
    uint32_t depth = 0;
    stack_set_verify(true);
    for (volatile size_t i = 0; i < COUNT_OF(pads); i++) {
        const char *all_flags =
            test_format("%s -fno-stack-clash-protection -DPAD_BYTES=%d", flags, pads[i]);
        void *module = dlopen(build_module("padded.so", "padded.c", all_flags), RTLD_NOW);
        fixture_function *enter = fixture_entry(module);
        stack_table table = {0};
        for (volatile int repeat = 0; repeat < 3; repeat++)
            cr_assert_eq(stack_export(enter(fixture_capture, 0), &table), 1);
        if (!depth) depth = table.stacks.items[0].depth;
        cr_assert_gt(depth, 3);
        cr_assert_eq(table.stacks.items[0].depth, depth);
        cr_assert_not(table.stacks.items[0].truncated);
        stack_table_destroy(&table);
        same_address += (uintptr_t)enter == previous;
        previous = (uintptr_t)enter;
        cr_assert_eq(dlclose(module), 0);
    }
    cr_assert_gt(same_address, 0, "no module took another's address, so nothing was tested");
    cr_assert_eq(stack_get_health().mismatched, 0);
#ifdef __x86_64__
    cr_assert_eq(stack_get_health().verified, 3 * COUNT_OF(pads));
    cr_assert_leq(stack_get_health().unrecognised, COUNT_OF(pads));
#endif
}

Test(reloading, is_noticed_by_build_id)
{
    check_reloading("-O2");
}

Test(reloading, is_noticed_unoptimised)
{
    check_reloading("-O0");
}

Test(reloading, is_noticed_without_a_build_id)
{
    check_reloading("-O2 -Wl,--build-id=none");
}

Test(reloading, tells_a_copy_from_the_original)
{
    const char *paths[] = {build_module("one.so", "padded.c", "-O2"), test_path("two.so")};
    assert_status(test_run("cp", paths[0], paths[1]), 0);
    for (volatile int i = 0; i < 4; i++) {
        void *module = dlopen(paths[i % 2], RTLD_NOW);
        stack_table table = {0};
        stack_export(fixture_entry(module)(fixture_capture, 0), &table);
        cr_assert_str_eq(table.modules.items[0].path, paths[i % 2]);
        stack_table_destroy(&table);
        dlclose(module);
    }
}
