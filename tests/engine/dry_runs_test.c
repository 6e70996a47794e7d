#include "engine/helpers.h"

EngineSuite(dry_runs);

static tidy_dry_run_info end_dry_run(tidy_status wanted, const char *part)
{
    tidy_dry_run_info info;
    assert_fails(tidy_dry_run_end(&info), wanted, part);
    cr_assert_eq(info.fits, wanted == TIDY_OK);
    cr_assert_not(tidy_dry_run_active());
    return info;
}

Test(dry_runs, give_the_peak_and_take_nothing)
{
    heap counts = {0};
    tidy_allocator allocator = heap_allocator(&counts);
    tidy_device arena = tidy_device_new("arena", &allocator);
    tidy_checkpoint start = tidy_checkpoint_take();
    assert_ok(tidy_dry_run_begin());
    tidy_tensor weights = bytes_on(arena, 100);
    for (int i = 1; i <= 3; i++) {
        TIDY_SCOPE("layer");
        view_bytes(new_bytes(1000 * i), 1);
    }
    cr_assert_eq(describe(weights).flags, TIDY_TENSOR_DRY);
    tidy_dry_run_info info = end_dry_run(TIDY_OK, "");
    cr_assert(info.peak_bytes == 3100 && info.peak_tensors == 3 && info.largest_bytes == 3000);
    cr_assert(counts.blocks == 0 && tidy_memory().peak_bytes == 0);
    assert_memory(0, 0, 0);
    assert_ok(tidy_check_leaks(start));
}

Test(dry_runs, make_tensors_that_never_have_data)
{
    assert_ok(tidy_dry_run_begin());
    tidy_tensor dry = new_bytes(8);
    assert_ok(tidy_dry_run_end(NULL));
    tidy_tensor derived[] = {dry, view_bytes(dry, 4), tidy_variable_new(dry, NULL)};
    assert_ok(tidy_tensor_move(dry, tidy_device_simulated("gpu", 1, 0)));
    for (int i = 0; i < 3; i++) {
        cr_assert_null(tidy_tensor_data(derived[i]));
        assert_fails(tidy_last_status(), TIDY_ERROR_NO_DATA, "dry run");
        assert_memory(0, 0, 0);
        assert_ok(tidy_dispose(derived[i]));
    }
    assert_memory(0, 0, 0);
}

Test(dry_runs, go_on_past_oversized_requests_and_report_the_first_at_their_end)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 100);
    assert_ok(tidy_dry_run_begin());
    assert_made(bytes_on(gpu, 101));
    assert_made(bytes_on(gpu, 500));
    cr_assert_eq(tidy_last_status(), TIDY_OK);
    cr_assert_str_eq(tidy_last_error(), "");
    cr_assert_eq(end_dry_run(TIDY_ERROR_OVERSIZE, "uint8[101]").oversized, 2);
    assert_ok(tidy_dry_run_begin());
    cr_assert_eq(end_dry_run(TIDY_OK, "").peak_bytes, 0);
}

Test(dry_runs, allow_for_what_the_device_really_holds)
{
    tidy_device gpu = tidy_device_simulated("gpu", 100, 0);
    bytes_on(gpu, 50);
    for (int64_t excess = 0; excess < 2; excess++) {
        assert_ok(tidy_dry_run_begin());
        new_bytes(1000);
        bytes_on(gpu, 30);
        bytes_on(gpu, 20 + excess);
        cr_assert_eq(end_dry_run(excess ? TIDY_ERROR_OUT_OF_MEMORY : TIDY_OK, "dry run").oversized,
                     0);
    }
    assert_made(bytes_on(gpu, 50));
}

Test(dry_runs, leave_real_tensors_and_variables_as_they_are)
{
    tidy_tensor real = new_bytes(8);
    tidy_tensor variable = tidy_variable_new(real, NULL);
    assert_ok(tidy_dry_run_begin());
    tidy_tensor dry = new_bytes(8);
    tidy_tensor view = view_bytes(view_bytes(real, 8), 4);
    tidy_tensor rehearsed = tidy_variable_new(real, NULL);
    assert_ok(tidy_variable_assign(variable, dry));
    assert_ok(tidy_variable_assign(rehearsed, variable));
    end_dry_run(TIDY_OK, "");
    assert_fails(tidy_variable_assign(variable, dry), TIDY_ERROR_NO_DATA, "dry run");
    cr_assert_eq(tidy_tensor_data(variable), tidy_tensor_data(real));
    assert_memory(2, 1, 8);
    assert_ok(tidy_dispose(real));
    assert_ok(tidy_dispose(variable));
    assert_memory(0, 0, 0);
    assert_ok(tidy_dispose(view));
    assert_ok(tidy_dispose(rehearsed));
    assert_memory(0, 0, 0);
}

Test(dry_runs, belong_to_one_task_and_do_not_nest)
{
    assert_fails(tidy_dry_run_end(NULL), TIDY_ERROR_ORDER, "not in a dry run");
    assert_ok(tidy_dry_run_begin());
    assert_fails(tidy_dry_run_begin(), TIDY_ERROR_ORDER, "already");
    tidy_task own = tidy_task_switch(tidy_task_new("real"));
    cr_assert_not(tidy_dry_run_active());
    cr_assert_not_null(tidy_tensor_data(new_bytes(8)));
    tidy_task_switch(own);
    new_bytes(100);
    cr_assert_eq(end_dry_run(TIDY_OK, "").peak_bytes, 100);
    assert_memory(1, 1, 8);
}
