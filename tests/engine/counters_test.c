#include <stddef.h>

#include "engine/helpers.h"

EngineSuite(counters);

Test(counters, have_a_peak_for_each_device_and_one_for_all)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    new_bytes(1);
    assert_ok(tidy_dispose(bytes_on(gpu, 3000001)));
    assert_ok(tidy_dispose(new_bytes(2000002)));
    bytes_on(gpu, 10);
    assert_on(gpu, 1, 1, 10);
    assert_on(HOST, 1, 1, 1);
    assert_memory(2, 2, 11);
    cr_assert_eq(tidy_device_memory(gpu).peak_bytes, 3000001);
    cr_assert_eq(tidy_device_memory(HOST).peak_bytes, 2000003);
    cr_assert_eq(tidy_memory().peak_bytes, 3000002);
}

Test(counters, stay_exact_over_many_tensors)
{
    tidy_scope scope = tidy_scope_begin("work");
    for (int i = 0; i < 50000; i++) new_bytes(i % 100);
    assert_memory(50000, 50000, 2475000);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
    cr_assert_eq(tidy_memory().peak_bytes, 2475000);
}

Test(counters, fill_an_older_or_a_newer_struct)
{
    new_bytes(8);
    tidy_memory_info older = {.bytes = 77};
    assert_ok(tidy_memory_sized(HOST, offsetof(tidy_memory_info, bytes), &older));
    cr_assert(older.size == offsetof(tidy_memory_info, bytes) && older.tensors == 1);
    cr_assert_eq(older.bytes, 77);
    struct {
        tidy_memory_info known;
        uint64_t later;
    } newer = {.later = 77};
    assert_ok(tidy_memory_sized(HOST, sizeof newer, &newer.known));
    cr_assert(newer.known.size == sizeof newer.known && newer.known.bytes == 8 && newer.later == 0);
}

Test(counters, give_a_tensor_its_age)
{
    tidy_step();
    tidy_tensor tensor = new_bytes(8);
    for (int i = 0; i < 300; i++) {
        assert_ok(tidy_dispose(new_bytes(1)));
        if (i % 100 == 0) tidy_step();
    }
    cr_assert_eq(describe(tensor).age_steps, 3);
    cr_assert_eq(describe(tensor).age_allocations, 300);
}
