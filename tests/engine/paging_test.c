#include "engine/helpers.h"

EngineSuite(paging);

static bool is_on(tidy_tensor tensor, tidy_device device)
{
    return describe(tensor).device.id == device.id;
}

Test(paging, pushes_the_oldest_out_and_reading_brings_it_back)
{
    tidy_device gpu = paging_device(100);
    tidy_tensor first = bytes_on(gpu, 40);
    memcpy(tidy_tensor_data(first), "abc", 4);
    tidy_tensor second = bytes_on(gpu, 60);
    cr_assert_eq(tidy_memory().moves, 0);
    bytes_on(gpu, 30);
    cr_assert(is_on(first, HOST) && is_on(second, gpu));
    assert_on(gpu, 2, 2, 90);
    cr_assert_str_eq(tidy_tensor_data(first), "abc");
    cr_assert(is_on(first, gpu) && is_on(second, HOST));
    assert_on(gpu, 2, 2, 70);
    assert_ok(tidy_dispose(second));
    assert_on(HOST, 0, 0, 0);
    cr_assert(tidy_memory().moves == 3 && tidy_memory().moved_bytes == 140);
}

Test(paging, serves_a_buffer_that_is_larger_than_the_threshold)
{
    tidy_device gpu = paging_device(100);
    bytes_on(gpu, 10);
    assert_made(bytes_on(gpu, 500));
    assert_on(gpu, 1, 1, 500);
}

Test(paging, finds_a_buffer_that_only_a_view_or_a_variable_holds)
{
    tidy_device gpu = paging_device(100);
    tidy_scope scope = tidy_scope_begin("load");
    tidy_tensor variable = tidy_variable_new(bytes_on(gpu, 30), NULL);
    tidy_tensor view = view_bytes(bytes_on(gpu, 30), 1);
    assert_ok(tidy_scope_end(scope, &view, 1));
    for (int round = 0; round < 2; round++) {
        assert_ok(tidy_dispose(bytes_on(gpu, 100)));
        assert_on(HOST, 2, 2, 60);
        cr_assert(tidy_tensor_data(variable) && tidy_tensor_data(view));
        assert_on(gpu, 2, 2, 60);
    }
}

Test(paging, pushes_out_a_variable_that_was_moved_in)
{
    tidy_device gpu = paging_device(100);
    tidy_tensor variable = tidy_variable_new(new_bytes(30), NULL);
    assert_ok(tidy_tensor_move(variable, gpu));
    bytes_on(gpu, 100);
    cr_assert(is_on(variable, HOST));
}

Test(paging, goes_by_the_latest_arrival)
{
    tidy_device gpu = paging_device(100);
    tidy_tensor traveller = bytes_on(gpu, 40);
    tidy_tensor resident = bytes_on(gpu, 40);
    assert_ok(tidy_tensor_move(traveller, HOST));
    assert_ok(tidy_tensor_move(traveller, gpu));
    bytes_on(gpu, 40);
    cr_assert(is_on(traveller, gpu) && is_on(resident, HOST));
}

Test(paging, does_not_bring_back_what_was_moved_to_the_host_on_purpose)
{
    tidy_device gpu = paging_device(100);
    tidy_tensor tensor = bytes_on(gpu, 60);
    bytes_on(gpu, 60);
    assert_ok(tidy_tensor_move(tensor, HOST));
    cr_assert(tidy_tensor_data(tensor) && is_on(tensor, HOST));
}

Test(paging, is_for_simulated_devices_only)
{
    tidy_limits limits = {.size = sizeof limits, .capacity_bytes = 1, .paging_threshold_bytes = 1};
    assert_fails(tidy_device_set_limits(HOST, &limits), TIDY_ERROR_ARGUMENT, "only a simulated");
    assert_made(new_bytes(8));
}
