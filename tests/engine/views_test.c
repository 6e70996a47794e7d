#include "engine/helpers.h"

EngineSuite(views);

Test(views, add_a_tensor_and_no_bytes)
{
    tidy_tensor base = tidy_tensor_new(HOST, TIDY_F32, SHAPE(4, 6));
    tidy_tensor view = tidy_tensor_view(base, SHAPE(2, 3, 2));
    assert_memory(2, 1, 96);
    cr_assert_eq(tidy_tensor_data(view), tidy_tensor_data(base));
    tidy_tensor_info info = describe(view);
    cr_assert_eq(info.flags, TIDY_TENSOR_VIEW);
    cr_assert_eq(info.dtype, TIDY_F32);
    cr_assert_eq(info.rank, 3);
    cr_assert_eq(info.bytes, 48);
    cr_assert_eq(info.buffer_bytes, 96);
}

Test(views, keep_the_buffer_whatever_the_order_of_disposal)
{
    static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int i = 0; i < 6; i++) {
        tidy_tensor tensors[3] = {new_bytes(100)};
        tensors[1] = view_bytes(tensors[0], 10);
        tensors[2] = view_bytes(tensors[1], 1);
        *(char *)tidy_tensor_data(tensors[0]) = 'x';
        assert_ok(tidy_dispose(tensors[orders[i][0]]));
        assert_ok(tidy_dispose(tensors[orders[i][1]]));
        assert_memory(1, 1, 100);
        cr_assert_eq(*(char *)tidy_tensor_data(tensors[orders[i][2]]), 'x');
        assert_ok(tidy_dispose(tensors[orders[i][2]]));
        assert_memory(0, 0, 0);
    }
}

Test(views, add_up_their_offsets_and_may_change_type)
{
    tidy_tensor base = new_bytes(64);
    char *start = tidy_tensor_data(base);
    tidy_tensor middle = tidy_tensor_view_at(base, 16, TIDY_F32, SHAPE(8));
    tidy_tensor inner = tidy_tensor_view_at(middle, 8, TIDY_I16, SHAPE(12));
    cr_assert_eq(tidy_tensor_data(middle), start + 16);
    cr_assert_eq(tidy_tensor_data(inner), start + 24);
    cr_assert_eq(tidy_tensor_data(view_bytes(inner, 1)), start + 24);
    cr_assert_eq(describe(inner).dtype, TIDY_I16);
    assert_memory(4, 1, 64);
}

Test(views, must_lie_within_their_base_and_not_just_its_buffer)
{
    tidy_tensor base = tidy_tensor_view_at(new_bytes(64), 8, TIDY_U8, SHAPE(16));
    assert_refused(view_bytes(base, 17), TIDY_ERROR_ARGUMENT, "does not fit");
    assert_refused(tidy_tensor_view_at(base, 1, TIDY_U8, SHAPE(16)), TIDY_ERROR_ARGUMENT,
                   "offset 1");
    assert_refused(tidy_tensor_view_at(base, 17, TIDY_U8, SHAPE(0)), TIDY_ERROR_ARGUMENT,
                   "offset 17");
    assert_refused(tidy_tensor_view_at(base, UINT64_MAX, TIDY_U8, SHAPE(2)), TIDY_ERROR_ARGUMENT,
                   "does not fit");
    assert_memory(2, 1, 64);
    assert_made(tidy_tensor_view_at(base, 16, TIDY_U8, SHAPE(0)));
}

Test(views, belong_to_the_scope_that_they_are_made_in)
{
    tidy_tensor base = new_bytes(8);
    tidy_scope scope = tidy_scope_begin("work");
    view_bytes(base, 8);
    tidy_tensor result = view_bytes(new_bytes(100), 1);
    assert_ok(tidy_scope_end(scope, &result, 1));
    assert_alive(base);
    assert_memory(2, 2, 108);
}
