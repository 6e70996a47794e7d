#include "engine/helpers.h"

EngineSuite(scopes);

Test(scopes, dispose_of_what_they_own_and_nothing_else)
{
    tidy_tensor outside = new_bytes(1);
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor inside = new_bytes(10);
    assert_memory(2, 2, 11);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_alive(outside);
    assert_dead(inside);
    assert_memory(1, 1, 1);
}

Test(scopes, move_results_to_the_parent)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope inner = tidy_scope_begin(NULL);
    new_bytes(1);
    tidy_tensor first = new_bytes(10);
    new_bytes(100);
    tidy_tensor results[] = {first, NO_TENSOR, new_bytes(1000), first};
    assert_ok(tidy_scope_end(inner, results, 4));
    assert_memory(2, 2, 1010);
    assert_ok(tidy_scope_end(outer, &first, 1));
    assert_memory(1, 1, 10);
    assert_ok(tidy_scope_end(tidy_scope_begin("later"), NULL, 0));
    assert_alive(first);
}

Test(scopes, leave_a_result_that_they_do_not_own_with_its_owner)
{
    tidy_tensor unowned = new_bytes(1);
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_tensor owned = new_bytes(10);
    tidy_scope middle = tidy_scope_begin("middle");
    assert_ok(tidy_scope_end(tidy_scope_begin("inner"), (tidy_tensor[]){unowned, owned}, 2));
    assert_ok(tidy_scope_end(middle, NULL, 0));
    assert_memory(2, 2, 11);
    assert_ok(tidy_scope_end(outer, NULL, 0));
    assert_memory(1, 1, 1);
}

Test(scopes, refuse_to_end_out_of_order)
{
    tidy_scope outer = tidy_scope_begin("outer");
    new_bytes(1);
    tidy_scope inner = tidy_scope_begin("inner");
    new_bytes(10);
    assert_fails(tidy_scope_end(outer, NULL, 0), TIDY_ERROR_ORDER, "out of order");
    assert_memory(2, 2, 11);
    assert_ok(tidy_scope_end(inner, NULL, 0));
    assert_ok(tidy_scope_end(outer, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(scopes, that_ended_twice_leave_their_successor_alone)
{
    tidy_scope first = tidy_scope_begin("work");
    assert_ok(tidy_scope_end(first, NULL, 0));
    tidy_scope_begin("work");
    new_bytes(1);
    assert_fails(tidy_scope_end(first, NULL, 0), TIDY_ERROR_STALE, "is not open");
    assert_memory(1, 1, 1);
}

Test(scopes, end_despite_a_disposed_result)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor results[] = {new_bytes(1), new_bytes(10)};
    new_bytes(100);
    assert_ok(tidy_dispose(results[0]));
    assert_fails(tidy_scope_end(scope, results, 2), TIDY_ERROR_STALE, "use after dispose");
    assert_memory(1, 1, 10);
}

Test(scopes, unwind_what_is_open_inside)
{
    tidy_scope top = tidy_scope_begin("top");
    tidy_scope outer = tidy_scope_begin("outer");
    new_bytes(1);
    tidy_kernel_begin("Abandoned");
    tidy_scope_begin("inner");
    tidy_tensor result = new_bytes(10);
    new_bytes(100);
    assert_ok(tidy_scope_unwind(outer, &result, 1));
    assert_memory(1, 1, 10);
    assert_ok(tidy_scope_end(top, NULL, 0));
    assert_memory(0, 0, 0);
}

static tidy_tensor make_two(void *size)
{
    new_bytes(1000);
    return size ? new_bytes(*(int64_t *)size) : NO_TENSOR;
}

Test(scopes, run_a_callback_and_return_its_result)
{
    assert_alive(tidy_scope_run("work", make_two, &(int64_t){7}));
    cr_assert_eq(tidy_scope_run("work", make_two, NULL).id, 0);
    assert_memory(1, 1, 7);
    cr_assert_eq(tidy_last_status(), TIDY_OK);
}

static tidy_tensor leave_early(void)
{
    TIDY_SCOPE("function");
    new_bytes(100);
    for (int i = 0;; i++) {
        TIDY_SCOPE("loop");
        new_bytes(1000);
        if (i == 0) continue;
        break;
    }
    assert_memory(1, 1, 100);
    return tidy_escape(new_bytes(7));
}

Test(scopes, of_a_block_end_on_every_way_out)
{
    {
        TIDY_SCOPE("caller");
        assert_alive(leave_early());
        assert_memory(1, 1, 7);
    }
    assert_memory(0, 0, 0);
}

Test(scopes, of_a_block_end_what_was_left_open_inside)
{
    {
        TIDY_SCOPE("block");
        tidy_scope_begin("forgotten");
        new_bytes(1);
    }
    assert_fails(tidy_last_status(), TIDY_ERROR_ORDER, "still open");
    assert_memory(0, 0, 0);
}

Test(scopes, let_a_tensor_escape_by_one_level_only)
{
    tidy_tensor unowned = tidy_escape(new_bytes(1));
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope inner = tidy_scope_begin("inner");
    tidy_tensor tensor = tidy_escape(tidy_escape(new_bytes(10)));
    cr_assert_eq(tidy_escape(NO_TENSOR).id, 0);
    assert_ok(tidy_scope_end(inner, NULL, 0));
    assert_alive(tensor);
    assert_ok(tidy_scope_end(outer, NULL, 0));
    assert_dead(tensor);
    assert_alive(unowned);
}

/* Lists are compacted as they grow, so each scope's start must follow. */
Test(scopes, keep_their_tensors_apart_through_much_churn)
{
    enum { DEPTH = 5, EACH = 1000 };
    tidy_scope scopes[DEPTH];
    for (int depth = 0; depth < DEPTH; depth++) {
        scopes[depth] = tidy_scope_begin("level");
        tidy_tensor doomed[EACH];
        for (int i = 0; i < EACH; i++) {
            doomed[i] = new_bytes(100);
            new_bytes(1);
        }
        for (int i = 0; i < EACH; i++) assert_ok(tidy_dispose(doomed[i]));
    }
    for (uint64_t depth = DEPTH; depth-- > 0;) {
        assert_ok(tidy_scope_end(scopes[depth], NULL, 0));
        assert_memory(depth * EACH, depth * EACH, depth * EACH);
    }
}

Test(scopes, nest_up_to_a_limit)
{
    tidy_scope outermost = tidy_scope_begin("a");
    int depth = 1;
    while (tidy_scope_begin("a").id) depth++;
    cr_assert_eq(depth, 65534);
    assert_fails(tidy_last_status(), TIDY_ERROR_LIMIT, "is one never ended?");
    new_bytes(1);
    assert_ok(tidy_scope_unwind(outermost, NULL, 0));
    assert_memory(0, 0, 0);
}
