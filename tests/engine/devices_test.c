#include "engine/helpers.h"

EngineSuite(devices);

Test(devices, have_names_and_foreign_ones_are_found_by_them)
{
    char name[] = "gpu";
    tidy_device gpu = tidy_device_simulated(name, 0, 0);
    name[0] = 'x';
    cr_assert_str_eq(tidy_device_name(gpu), "gpu");
    cr_assert_str_eq(tidy_device_name(HOST), "host");
    cr_assert_neq(tidy_device_simulated("gpu", 0, 0).id, gpu.id);
    tidy_device foreign = tidy_device_foreign("gpu");
    cr_assert_neq(foreign.id, gpu.id);
    cr_assert_eq(tidy_device_foreign("gpu").id, foreign.id);
    assert_refused(bytes_on(foreign, 1), TIDY_ERROR_ARGUMENT, "another engine's device");
    assert_refused(tidy_device_simulated(NULL, 0, 0), TIDY_ERROR_ARGUMENT, "needs a name");
    assert_refused(tidy_device_foreign(""), TIDY_ERROR_ARGUMENT, "needs a name");
}

Test(devices, fill_to_the_byte_and_recover)
{
    tidy_device gpu = tidy_device_simulated("gpu", 100, 0);
    tidy_tensor first = bytes_on(gpu, 60);
    assert_refused(bytes_on(gpu, 41), TIDY_ERROR_OUT_OF_MEMORY, "60 B of its 100 B");
    assert_made(bytes_on(gpu, 40));
    assert_made(bytes_on(gpu, 0));
    tidy_tensor view = view_bytes(first, 60);
    assert_ok(tidy_dispose(first));
    assert_refused(bytes_on(gpu, 1), TIDY_ERROR_OUT_OF_MEMORY, "out of memory");
    assert_ok(tidy_dispose(view));
    assert_made(bytes_on(gpu, 60));
    assert_on(gpu, 3, 3, 100);
}

Test(devices, tell_what_can_never_fit_from_what_does_not_now)
{
    tidy_device gpu = tidy_device_simulated("gpu", 100, 50);
    assert_refused(bytes_on(gpu, 51), TIDY_ERROR_OVERSIZE, "largest buffer is 50 B");
    assert_made(bytes_on(gpu, 50));
    assert_refused(bytes_on(tidy_device_simulated("small", 100, 0), 101), TIDY_ERROR_OVERSIZE,
                   "small");
    tidy_limits limits = {.size = sizeof limits, .max_dimension = 16};
    assert_ok(tidy_device_set_limits(gpu, &limits));
    assert_refused(tidy_tensor_new(gpu, TIDY_U8, SHAPE(1, 17)), TIDY_ERROR_OVERSIZE,
                   "largest dimension is 16");
    assert_made(view_bytes(tidy_tensor_new(gpu, TIDY_U8, SHAPE(16, 16)), 256));
    assert_memory(3, 2, 306);
}

Test(devices, count_what_they_hold_when_a_limit_comes_late)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_tensor early = bytes_on(gpu, 150);
    tidy_limits limits = {.size = sizeof limits, .capacity_bytes = 100};
    assert_ok(tidy_device_set_limits(gpu, &limits));
    assert_refused(bytes_on(gpu, 1), TIDY_ERROR_OUT_OF_MEMORY, "gpu");
    assert_ok(tidy_dispose(early));
    assert_made(bytes_on(gpu, 100));
}

Test(devices, that_are_simulated_may_be_larger_than_the_machine)
{
    const uint64_t gib = UINT64_C(1) << 30;
    tidy_device gpu = tidy_device_simulated("gpu", 256 * gib, 0);
    for (int i = 0; i < 256; i++) {
        char *data = tidy_tensor_data(bytes_on(gpu, (int64_t)gib));
        cr_assert_not_null(data);
        data[gib - 1] = 1;
    }
    assert_refused(bytes_on(gpu, 1), TIDY_ERROR_OUT_OF_MEMORY, "256 GiB");
    assert_on(gpu, 256, 256, 256 * gib);
}
