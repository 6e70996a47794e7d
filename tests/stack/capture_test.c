#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/helpers.h"
#include "support/support.h"

fixture_function shape_recursive, shape_deep;

Test(capture, starts_at_the_callers_line)
{
    const stack_table *table = fixture_resolve(fixture_capture()); /* HERE */
    const stack_module *module = &table->modules.items[0];
    cr_assert(module->program);
    cr_assert_str_eq(module->path, test_hold(realpath("/proc/self/exe", NULL)));
    assert_contains(test_run("readelf", "-n", module->path).out,
                    test_format("Build ID: %s\n", module->build_id));
    cr_assert_str_eq(fixture_location(table, 0).file, __FILE__);
    cr_assert_eq(fixture_location(table, 0).line, (uint32_t)test_marker_line(__FILE__, "HERE"));
    cr_assert_not(table->stacks.items[0].truncated);
}

Test(capture, numbers_stacks_in_the_order_of_first_sight)
{
    cr_assert_not(stack_exists(0));
    cr_assert_not(stack_exists(1));
    for (volatile unsigned i = 0; i < 12; i++)
        cr_assert_eq(shape_recursive(fixture_capture, i % 4), i % 4 + 1);
    cr_assert(stack_exists(4));
    cr_assert_not(stack_exists(5));
    stack_table table = {0};
    cr_assert_eq(stack_export(0, &table), 0);
    cr_assert_eq(stack_export(5, &table), 0);
}

Test(capture, keeps_to_the_depth)
{
    static const uint32_t asked[] = {5, 64, 5, 0, UINT32_MAX};
    static const uint32_t given[] = {5, 64, 5, 1, STACK_MAX_DEPTH};
    for (volatile size_t i = 0; i < COUNT_OF(asked); i++) {
        stack_set_depth(asked[i]);
        const stack_table *table = fixture_resolve(shape_deep(fixture_capture, 1000));
        cr_assert_eq(table->stacks.items[0].depth, given[i]);
        cr_assert(table->stacks.items[0].truncated);
    }
}

OWN_FRAME static const void *return_address(void)
{
    KEEP(0);
    return __builtin_return_address(0);
}

Test(capture, makes_a_stack_of_one_address)
{
    const void *address = return_address(); /* SAVED */
    uint32_t id = stack_of_address(address);
    cr_assert_eq(stack_of_address(address), id);
    cr_assert_eq(stack_get_health().unrecognised, 1);
    const stack_table *table = fixture_resolve(id);
    cr_assert_eq(table->stacks.items[0].depth, 1);
    cr_assert_eq(fixture_location(table, 0).line, (uint32_t)test_marker_line(__FILE__, "SAVED"));
    cr_assert_eq(stack_of_address(NULL), 0);
}

Test(capture, gives_all_generated_code_one_frame)
{
    char *code = test_hold(malloc(16));
    uint32_t id = stack_of_address(code + 1);
    cr_assert_eq(stack_of_address(code + 2), id);
    cr_assert_eq(fixture_resolve(id)->frames.items[0].module, 0);
}

Test(capture, interns_foreign_frames)
{
    stack_foreign_frame frames[] = {{{"tensor", "tf.js", 10, 2}, true},
                                    {{"load", "app.js", 4, 7}, false}};
    uint32_t id = stack_of_foreign_frames(frames, 2);
    cr_assert_eq(stack_of_foreign_frames(frames, 2), id);
    const stack_table *table = fixture_resolve(id);
    cr_assert(table->frames.items[0].library);
    cr_assert_str_eq(fixture_location(table, 1).file, "app.js");
    cr_assert_eq(fixture_location(table, 1).column, 7);
    frames[1].location.line++;
    cr_assert_eq(stack_of_foreign_frames(frames, 2), id + 1);
    cr_assert_eq(stack_of_foreign_frames(frames, 0), 0);
    stack_set_depth(1);
    cr_assert(fixture_resolve(stack_of_foreign_frames(frames, 2))->stacks.items[0].truncated);
}

static uint32_t numbered_stack(uint32_t number)
{
    stack_foreign_frame frames[STACK_SHORT_DEPTH + 1] = {{{.line = number % 1000}, false},
                                                         {{.line = number / 1000}, false}};
    return stack_of_foreign_frames(frames, COUNT_OF(frames));
}

Test(capture, cuts_stacks_short_past_the_limit)
{
    uint32_t id = 0;
    while (id < STACK_LIMIT && numbered_stack(id) == id + 1) id++;
    cr_assert_eq(id, STACK_LIMIT);
    cr_assert_eq(numbered_stack(7), 8);
    cr_assert_null(stack_get_health().problem);

    const stack_table *table = fixture_resolve(shape_deep(fixture_capture, 0));
    cr_assert_eq(table->stacks.items[0].depth, STACK_SHORT_DEPTH);
    cr_assert(table->stacks.items[0].truncated);
    assert_contains(stack_get_health().problem, "200,000 distinct stacks");

    while (numbered_stack(id)) id++;
    cr_assert(stack_exists(STACK_HARD_LIMIT));
    cr_assert_not(stack_exists(STACK_HARD_LIMIT + 1));
    cr_assert_eq(numbered_stack(7), 8);
}

Test(symbols, come_from_the_systems_build_id_folder)
{
    const stack_table *table =
        fixture_resolve(stack_of_address((char *)dlsym(RTLD_NEXT, "abs") + 1));
    const stack_module *libc = &table->modules.items[0];
    const char *debug_file =
        test_format("/usr/lib/debug/.build-id/%.2s/%s.debug", libc->build_id, libc->build_id + 2);
    assert_contains(fixture_location(table, 0).function, "abs");
    if (access(debug_file, R_OK) != 0)
        cr_skip_test("the C library's debug package is not installed");
    cr_assert_eq(libc->symbols, STACK_SYMBOLS_LINES);
    assert_contains(fixture_location(table, 0).file, "abs.c");
}
