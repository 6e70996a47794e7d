#include "engine/helpers.h"

EngineSuite(pools);

static void note_in(tidy_pool pool, uintptr_t key, uint64_t bytes)
{
    tidy_note note = sized_note(key, bytes);
    note.pool = pool;
    assert_made(tidy_note_add(&note));
}

Test(pools, reserve_apart_from_the_tensors)
{
    tidy_device gpu = tidy_device_foreign("gpu");
    tidy_pool first = tidy_pool_new("first", gpu);
    assert_ok(tidy_pool_set_reserved(first, 4000));
    assert_ok(tidy_pool_set_reserved(first, 1000));
    assert_ok(tidy_pool_set_reserved(tidy_pool_new(NULL, gpu), 200));
    assert_ok(tidy_pool_set_reserved(tidy_pool_new("pinned", HOST), 30));
    assert_fails(tidy_pool_set_reserved(first, UINT64_MAX), TIDY_ERROR_ARGUMENT, "negative");
    cr_assert_eq(tidy_device_memory(gpu).reserved_bytes, 1200);
    cr_assert_eq(tidy_memory().reserved_bytes, 1230);
    assert_memory(0, 0, 0);
}

Test(pools, reset_only_what_is_still_theirs)
{
    tidy_pool pool = tidy_pool_new("arena", HOST);
    assert_ok(tidy_pool_set_reserved(pool, 1000));
    for (uintptr_t key = 1; key <= 100; key++) note_in(pool, key, 1);
    tidy_note_dispose(KEY(1));
    tidy_note_retain(DEFAULT_DOMAIN, KEY(3));
    tidy_note_new(KEY(2), HOST, TIDY_U8, SHAPE(500));
    assert_ok(tidy_pool_reset(pool));
    assert_memory(1, 1, 500);
    cr_assert_eq(tidy_note_find(DEFAULT_DOMAIN, KEY(3)).id, 0);
    cr_assert_eq(tidy_memory().reserved_bytes, 1000);
}

Test(pools, give_everything_back_when_disposed_of)
{
    tidy_pool pool = tidy_pool_new("arena", HOST);
    assert_ok(tidy_pool_set_reserved(pool, 1000));
    note_in(pool, 1, 8);
    assert_ok(tidy_pool_dispose(pool));
    assert_memory(0, 0, 0);
    cr_assert_eq(tidy_memory().reserved_bytes, 0);
    assert_fails(tidy_pool_dispose(pool), TIDY_ERROR_STALE, "disposed of");
    assert_fails(tidy_pool_reset((tidy_pool){0}), TIDY_ERROR_STALE, "null pool");
    assert_fails(tidy_pool_set_reserved(pool, 1), TIDY_ERROR_STALE, "disposed of");
}
