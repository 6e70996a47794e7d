#include "engine/helpers.h"

EngineSuite(labels);

Test(labels, own_nothing)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_label label = tidy_label_begin("range");
    new_bytes(8);
    assert_ok(tidy_label_end(label));
    assert_memory(1, 1, 8);
    assert_fails(tidy_label_end(label), TIDY_ERROR_STALE, "not open");
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(labels, end_in_any_order_around_scopes_and_kernels)
{
    tidy_label first = tidy_label_begin("first");
    tidy_scope scope = tidy_scope_begin("work");
    tidy_kernel kernel = tidy_kernel_begin("Op");
    tidy_label second = tidy_label_begin("second");
    new_bytes(1);
    tidy_tensor result = new_bytes(10);
    assert_ok(tidy_label_end(first));
    assert_fails(tidy_kernel_end(kernel, &result, 1), TIDY_ERROR_LEAK, "uint8[1]");
    assert_ok(tidy_scope_end(scope, &result, 1));
    new_bytes(100);
    assert_ok(tidy_label_end(second));
    assert_memory(2, 2, 110);
}

Test(labels, left_open_are_no_fault_of_a_task)
{
    tidy_task task = tidy_task_new("job");
    tidy_task_switch(task);
    tidy_label_begin(NULL);
    assert_ok(tidy_task_dispose(task));
}
