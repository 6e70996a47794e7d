#include <stddef.h>

#include "engine/helpers.h"
#include "engine/random.h"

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

enum { PLACES = 12, STRETCHES = 60, CALLS_IN_A_STRETCH = 400 };

/* Makes or disposes of tensors at random: small owned ones, and notes that cross the batch in which
 * a thread publishes its bytes. Returns the bytes that are live. */
static uint64_t churn(uint64_t *random, tidy_device other, bool large)
{
    static tidy_tensor tensors[PLACES];
    static uint64_t sizes[PLACES];
    static uint64_t live_bytes;
    uint32_t at = random_below(random, PLACES);
    if (sizes[at]) assert_ok(tidy_dispose(tensors[at]));
    live_bytes -= sizes[at];
    sizes[at] = sizes[at] ? 0 : 1 + random_below(random, large ? 900000 : 300);
    tidy_device device = random_below(random, 16) ? HOST : other;
    if (sizes[at] && large)
        tensors[at] = tidy_note_new(KEY(at + 1), device, TIDY_U8, SHAPE((int64_t)sizes[at]));
    else if (sizes[at]) tensors[at] = bytes_on(device, (int64_t)sizes[at]);
    return live_bytes += sizes[at];
}

Test(counters, have_an_exact_peak_over_a_long_stretch_that_nothing_reads)
{
    tidy_device other = tidy_device_simulated("gpu", 0, 0);
    uint64_t random = 1;
    uint64_t live_bytes = 0;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        tidy_profile *profile = tidy_profile_begin();
        uint64_t peak_bytes = live_bytes;
        for (int call = 0; call < CALLS_IN_A_STRETCH; call++) {
            live_bytes = churn(&random, other, stretch >= STRETCHES / 2);
            if (live_bytes > peak_bytes) peak_bytes = live_bytes;
        }
        assert_ok(tidy_profile_end(profile));
        cr_assert_eq(profile->peak_bytes, peak_bytes, "stretch %d", stretch);
        cr_assert_eq(tidy_memory().bytes, live_bytes);
        tidy_profile_dispose(profile);
    }
}

Test(counters, meet_a_limit_or_an_allocator_that_is_set_in_a_steady_loop)
{
    heap counts = {0};
    tidy_allocator allocator = heap_allocator(&counts);
    for (int turn = 0; turn < 30; turn++) {
        if (turn == 10) assert_ok(tidy_device_set_allocator(HOST, &allocator));
        if (turn == 11) assert_ok(tidy_device_set_allocator(HOST, NULL));
        if (turn == 20) assert_ok(tidy_device_set_budget(HOST, 40, 0));
        TIDY_SCOPE("turn");
        assert_made(new_bytes(32));
        cr_assert_eq(new_bytes(32).id != 0, turn < 20);
        cr_assert_eq(counts.blocks, turn == 10 ? 2 : 0);
    }
    assert_memory(0, 0, 0);
}
