#include "engine/helpers.h"

EngineSuite(kernels);

Test(kernels, pass_when_only_outputs_and_kept_tensors_are_left)
{
    tidy_tensor input = new_bytes(1);
    tidy_kernel kernel = tidy_kernel_begin("Op");
    assert_ok(tidy_dispose(new_bytes(1000)));
    assert_ok(tidy_keep(new_bytes(10)));
    tidy_tensor output = new_bytes(100);
    assert_ok(tidy_kernel_end(kernel, (tidy_tensor[]){output, input, output, NO_TENSOR}, 4));
    assert_memory(3, 3, 111);
}

Test(kernels, report_a_temporary_that_a_scope_would_clean_up_and_free_nothing)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_kernel kernel = tidy_kernel_begin("Op");
    new_bytes(7);
    new_bytes(10);
    tidy_tensor output = new_bytes(100);
    assert_fails(tidy_kernel_end(kernel, &output, 1), TIDY_ERROR_LEAK,
                 "2 tensors beside its outputs, the first uint8[7]");
    assert_memory(3, 3, 117);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(kernels, go_by_identity_and_not_by_count)
{
    tidy_tensor input = new_bytes(1);
    tidy_kernel kernel = tidy_kernel_begin("InPlace");
    new_bytes(7);
    assert_fails(tidy_kernel_end(kernel, &input, 1), TIDY_ERROR_LEAK, "uint8[7]");
    kernel = tidy_kernel_begin("Swap");
    assert_ok(tidy_dispose(input));
    new_bytes(9);
    assert_fails(tidy_kernel_end(kernel, NULL, 0), TIDY_ERROR_LEAK, "uint8[9]");
}

Test(kernels, allow_the_bases_of_an_output_but_no_other_view_of_them)
{
    tidy_kernel kernel = tidy_kernel_begin("Slice");
    tidy_tensor output = view_bytes(view_bytes(new_bytes(100), 10), 1);
    assert_ok(tidy_kernel_end(kernel, &output, 1));
    kernel = tidy_kernel_begin("Slice");
    output = new_bytes(100);
    view_bytes(output, 7);
    assert_fails(tidy_kernel_end(kernel, &output, 1), TIDY_ERROR_LEAK, "1 tensor beside");
}

Test(kernels, nest_and_report_a_leak_once)
{
    tidy_kernel outer = tidy_kernel_begin("Outer");
    tidy_kernel inner = tidy_kernel_begin("Inner");
    new_bytes(7);
    tidy_tensor passed_on = new_bytes(9);
    assert_fails(tidy_kernel_end(outer, NULL, 0), TIDY_ERROR_ORDER, "out of order");
    assert_fails(tidy_kernel_end(inner, &passed_on, 1), TIDY_ERROR_LEAK, "uint8[7]");
    assert_fails(tidy_kernel_end(outer, NULL, 0), TIDY_ERROR_LEAK,
                 "1 tensor beside its outputs: uint8[9]");
    assert_fails(tidy_kernel_end(outer, NULL, 0), TIDY_ERROR_STALE, "not open");
}

Test(kernels, may_clean_up_with_a_scope_but_must_end_before_the_one_around_them)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_kernel kernel = tidy_kernel_begin("Op");
    assert_fails(tidy_scope_end(outer, NULL, 0), TIDY_ERROR_ORDER, "kernel");
    tidy_scope inner = tidy_scope_begin("inner");
    new_bytes(7);
    tidy_tensor output = new_bytes(9);
    assert_ok(tidy_scope_end(inner, &output, 1));
    assert_ok(tidy_kernel_end(kernel, &output, 1));
    assert_ok(tidy_scope_end(outer, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(kernels, check_many_outputs_among_many_temporaries)
{
    for (size_t missing = 0; missing < 2; missing++) {
        tidy_tensor outputs[200];
        tidy_kernel kernel = tidy_kernel_begin("Split");
        for (int i = 0; i < 200; i++) {
            assert_ok(tidy_dispose(new_bytes(1)));
            outputs[i] = new_bytes(i);
        }
        assert_fails(tidy_kernel_end(kernel, outputs, 200 - missing),
                     missing ? TIDY_ERROR_LEAK : TIDY_OK, "outputs: uint8[199]");
    }
}

Test(kernels, check_noted_tensors_unless_they_are_unchecked)
{
    tidy_kernel kernel = tidy_kernel_begin_unchecked("Foreign");
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(1));
    assert_ok(tidy_kernel_end(kernel, NULL, 0));
    kernel = tidy_kernel_begin("Foreign");
    tidy_tensor output = tidy_note_new(KEY(2), HOST, TIDY_U8, SHAPE(2));
    tidy_note_new(KEY(3), HOST, TIDY_U8, SHAPE(3));
    assert_fails(tidy_kernel_end(kernel, &output, 1), TIDY_ERROR_LEAK, "outputs: uint8[3]");
}

static void *make_one(void *unused)
{
    new_bytes(8);
    return unused;
}

Test(kernels, ignore_other_threads_and_tasks)
{
    tidy_kernel kernel = tidy_kernel_begin("Op");
    on_thread(make_one, NULL);
    tidy_task own = tidy_task_switch(tidy_task_new("other"));
    new_bytes(8);
    tidy_task_switch(own);
    assert_ok(tidy_kernel_end(kernel, NULL, 0));
    assert_memory(2, 2, 16);
}

Test(kernels, end_despite_a_disposed_output)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_kernel kernel = tidy_kernel_begin("Op");
    tidy_tensor output = new_bytes(8);
    assert_ok(tidy_dispose(output));
    assert_fails(tidy_kernel_end(kernel, &output, 1), TIDY_ERROR_STALE, "use after dispose");
    assert_ok(tidy_scope_end(scope, NULL, 0));
}
