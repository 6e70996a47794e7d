#include "engine/helpers.h"

EngineSuite(variables);

Test(variables, share_their_first_value_and_outlast_its_scope)
{
    tidy_scope scope = tidy_scope_begin("load");
    tidy_tensor initial = new_bytes(8);
    void *data = tidy_tensor_data(initial);
    tidy_tensor variable = tidy_variable_new(initial, "weights");
    assert_memory(2, 1, 8);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(1, 1, 8);
    cr_assert_eq(tidy_tensor_data(variable), data);
    cr_assert_eq(describe(variable).flags, TIDY_TENSOR_VARIABLE | TIDY_TENSOR_KEPT);
    assert_ok(tidy_dispose(variable));
    assert_memory(0, 0, 0);
}

static tidy_tensor new_variable(tidy_device device, int64_t size)
{
    TIDY_SCOPE("load");
    return tidy_variable_new(bytes_on(device, size), NULL);
}

Test(variables, free_the_old_buffer_on_assignment)
{
    tidy_tensor variable = new_variable(HOST, 8);
    for (char i = 0; i < 50; i++) {
        TIDY_SCOPE("step");
        tidy_tensor value = new_bytes(8);
        *(char *)tidy_tensor_data(value) = i;
        assert_ok(tidy_variable_assign(variable, value));
        assert_memory(2, 1, 8);
    }
    assert_memory(1, 1, 8);
    cr_assert_eq(*(char *)tidy_tensor_data(variable), 49);
    cr_assert_eq(tidy_memory().peak_bytes, 16);
}

Test(variables, take_themselves_another_variable_or_a_view_at_an_offset)
{
    tidy_tensor a = new_variable(HOST, 8);
    tidy_tensor b = new_variable(HOST, 8);
    assert_ok(tidy_variable_assign(a, a));
    assert_memory(2, 2, 16);
    assert_ok(tidy_variable_assign(a, b));
    assert_memory(2, 1, 8);
    tidy_tensor base = new_bytes(32);
    assert_ok(tidy_variable_assign(b, tidy_tensor_view_at(base, 24, TIDY_U8, SHAPE(8))));
    cr_assert_eq(tidy_tensor_data(b), (char *)tidy_tensor_data(base) + 24);
    cr_assert_eq(tidy_tensor_data(view_bytes(b, 1)), tidy_tensor_data(b));
    assert_memory(5, 2, 40);
}

Test(variables, leave_an_earlier_view_with_the_old_value)
{
    tidy_tensor variable = new_variable(HOST, 8);
    tidy_tensor view = view_bytes(variable, 8);
    void *old = tidy_tensor_data(variable);
    assert_ok(tidy_variable_assign(variable, new_bytes(8)));
    cr_assert_eq(tidy_tensor_data(view), old);
    cr_assert_eq(describe(view).flags, TIDY_TENSOR_VIEW);
    assert_memory(3, 2, 16);
}

Test(variables, refuse_another_shape_or_type_and_only_they_can_be_assigned)
{
    tidy_tensor variable = new_variable(HOST, 8);
    TIDY_SCOPE("work");
    assert_fails(tidy_variable_assign(variable, new_bytes(9)), TIDY_ERROR_ARGUMENT,
                 "uint8[8], and the value is uint8[9]");
    assert_fails(tidy_variable_assign(variable, tidy_tensor_new(HOST, TIDY_I8, SHAPE(8))),
                 TIDY_ERROR_ARGUMENT, "is int8[8]");
    assert_fails(tidy_variable_assign(new_bytes(8), variable), TIDY_ERROR_ARGUMENT,
                 "tidy_variable_new");
    assert_memory(4, 4, 33);
}

Test(variables, count_on_the_device_of_their_value)
{
    tidy_device gpu = tidy_device_simulated("gpu", 64, 0);
    tidy_tensor variable = new_variable(HOST, 8);
    assert_ok(tidy_tensor_move(variable, gpu));
    assert_on(gpu, 1, 1, 8);
    assert_on(HOST, 0, 0, 0);
    assert_ok(tidy_variable_assign(variable, new_bytes(8)));
    assert_on(gpu, 0, 0, 0);
    assert_on(HOST, 2, 1, 8);
    assert_ok(tidy_dispose(variable));
    assert_on(HOST, 1, 1, 8);
}

Test(variables, count_once_against_a_budget)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    assert_ok(tidy_device_set_budget(gpu, 0, 3));
    tidy_tensor variable = new_variable(gpu, 8);
    tidy_tensor value = bytes_on(gpu, 8);
    assert_made(tidy_variable_new(value, NULL));
    assert_refused(tidy_variable_new(value, NULL), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    assert_ok(tidy_variable_assign(variable, value));
    assert_ok(tidy_dispose(variable));
    assert_made(bytes_on(gpu, 1));
    assert_refused(bytes_on(gpu, 1), TIDY_ERROR_OUT_OF_MEMORY, "budget");
}
