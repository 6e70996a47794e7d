#include "engine/helpers.h"

EngineSuite(iteration);

typedef struct visits {
    size_t count;
    size_t limit;
    uint64_t handles[8];
} visits;

static bool collect(const tidy_tensor_info *info, void *context)
{
    visits *seen = context;
    seen->handles[seen->count++] = info->tensor.id;
    return seen->count < seen->limit;
}

Test(iteration, goes_from_the_oldest_until_it_is_stopped)
{
    visits seen = {.limit = 8};
    assert_ok(tidy_tensor_each(collect, &seen));
    cr_assert_eq(seen.count, 0);
    tidy_tensor gone = new_bytes(1);
    tidy_tensor base = new_bytes(2);
    uint64_t made[4] = {base.id, view_bytes(base, 1).id};
    assert_ok(tidy_dispose(gone));
    made[2] = tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(3)).id;
    made[3] = tidy_variable_new(base, NULL).id;
    assert_ok(tidy_tensor_each(collect, &seen));
    cr_assert_eq(seen.count, 4);
    cr_assert_arr_eq(seen.handles, made, sizeof made);
    seen = (visits){.limit = 2};
    assert_ok(tidy_tensor_each(collect, &seen));
    cr_assert_eq(seen.count, 2);
}

static bool replace_both(const tidy_tensor_info *info, void *other)
{
    assert_ok(tidy_dispose(info->tensor));
    assert_ok(tidy_dispose(*(tidy_tensor *)other));
    new_bytes(100);
    return true;
}

Test(iteration, skips_what_the_visitor_makes_or_disposes_of)
{
    new_bytes(1);
    tidy_tensor second = new_bytes(10);
    assert_ok(tidy_tensor_each(replace_both, &second));
    assert_memory(1, 1, 100);
}
