#include "engine/helpers.h"

EngineSuite(keep);

Test(keep, outlasts_every_scope_until_a_dispose)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope inner = tidy_scope_begin("inner");
    tidy_tensor kept = new_bytes(8);
    assert_ok(tidy_keep(kept));
    assert_ok(tidy_keep(kept));
    assert_ok(tidy_scope_end(inner, &kept, 1));
    assert_ok(tidy_scope_end(outer, NULL, 0));
    cr_assert_eq(describe(kept).flags, TIDY_TENSOR_KEPT);
    assert_ok(tidy_dispose(kept));
    assert_memory(0, 0, 0);
}

Test(keep, is_for_one_handle_and_not_its_views_or_base)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor base = new_bytes(8);
    tidy_tensor kept = view_bytes(base, 4);
    assert_ok(tidy_keep(kept));
    tidy_tensor view = view_bytes(kept, 2);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_dead(base);
    assert_dead(view);
    assert_memory(1, 1, 8);
}

Test(keep, holds_when_the_tensor_is_given_to_a_scope)
{
    tidy_tensor kept = new_bytes(8);
    assert_ok(tidy_keep(kept));
    tidy_scope scope = tidy_scope_begin("work");
    assert_ok(tidy_tensor_give(kept, tidy_task_current()));
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_alive(kept);
}

Test(keep, is_not_inherited_by_the_next_tensor)
{
    tidy_tensor kept = new_bytes(8);
    assert_ok(tidy_keep(kept));
    assert_ok(tidy_dispose(kept));
    cr_assert_eq(describe(new_bytes(8)).flags, 0);
}
