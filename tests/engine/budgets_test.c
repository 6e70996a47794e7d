#include "engine/helpers.h"

EngineSuite(budgets);

Test(budgets, of_a_device_limit_bytes_and_tensors_until_lifted)
{
    tidy_tensor early = new_bytes(60);
    assert_ok(tidy_device_set_budget(HOST, 100, 3));
    assert_refused(new_bytes(41), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    assert_made(new_bytes(40));
    assert_made(view_bytes(early, 1));
    assert_refused(view_bytes(early, 1), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    assert_made(bytes_on(tidy_device_simulated("gpu", 0, 0), 1000));
    assert_ok(tidy_device_set_budget(HOST, 0, 0));
    assert_made(new_bytes(1000));
    assert_on(HOST, 4, 3, 1100);
}

Test(budgets, of_a_scope_count_what_is_made_inside_and_still_lives)
{
    tidy_tensor outside = new_bytes(1000);
    tidy_scope scope = tidy_scope_begin("request");
    assert_ok(tidy_scope_set_budget(scope, 100, 0));
    tidy_tensor first = new_bytes(60);
    tidy_tensor view = view_bytes(first, 1);
    assert_ok(tidy_dispose(outside));
    assert_ok(tidy_dispose(first));
    assert_refused(new_bytes(41), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    assert_ok(tidy_dispose(view));
    tidy_tensor result = new_bytes(100);
    assert_ok(tidy_scope_end(scope, &result, 1));
    assert_made(new_bytes(1000));
    assert_ok(tidy_dispose(result));
    assert_memory(1, 1, 1000);
}

Test(budgets, of_scopes_nest)
{
    tidy_scope outer = tidy_scope_begin("outer");
    assert_ok(tidy_scope_set_budget(outer, 100, 0));
    tidy_scope inner = tidy_scope_begin("inner");
    assert_fails(tidy_scope_set_budget(outer, 1, 1), TIDY_ERROR_ORDER, "open inside");
    assert_ok(tidy_scope_set_budget(inner, 1000, 2));
    assert_refused(new_bytes(101), TIDY_ERROR_OUT_OF_MEMORY, "100 B");
    tidy_tensor result = new_bytes(70);
    assert_made(new_bytes(20));
    assert_refused(new_bytes(0), TIDY_ERROR_OUT_OF_MEMORY, "2 tensors");
    assert_ok(tidy_scope_end(inner, &result, 1));
    assert_refused(new_bytes(31), TIDY_ERROR_OUT_OF_MEMORY, "100 B");
    assert_made(new_bytes(30));
}

Test(budgets, of_a_scope_leave_other_tasks_alone)
{
    assert_ok(tidy_scope_set_budget(tidy_scope_begin("request"), 10, 0));
    tidy_task own = tidy_task_switch(tidy_task_new("other"));
    assert_made(new_bytes(1000));
    tidy_task_switch(own);
    assert_made(new_bytes(10));
}

Test(budgets, of_a_scope_follow_a_note_that_is_resized)
{
    assert_ok(tidy_scope_set_budget(tidy_scope_begin("request"), 100, 0));
    tidy_note note = sized_note(1, 0);
    assert_made(tidy_note_add(&note));
    note.bytes = 500;
    assert_ok(tidy_note_update(&note));
    assert_refused(new_bytes(1), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    tidy_note_dispose(KEY(1));
    assert_made(new_bytes(100));
}
