#include <malloc.h>

#include "engine/helpers.h"

EngineSuite(tasks);

Test(tasks, keep_interleaved_scopes_apart)
{
    tidy_task a = tidy_task_new("a");
    tidy_task b = tidy_task_new("b");
    tidy_task own = tidy_task_current();
    cr_assert_eq(tidy_task_switch(a).id, own.id);
    tidy_scope of_a = tidy_scope_begin("request");
    new_bytes(1);
    cr_assert_eq(tidy_task_switch(b).id, a.id);
    tidy_scope of_b = tidy_scope_begin("request");
    new_bytes(10);
    tidy_task_switch(a);
    new_bytes(100);
    assert_ok(tidy_scope_end(of_a, NULL, 0));
    assert_memory(1, 1, 10);
    assert_fails(tidy_scope_end(of_b, NULL, 0), TIDY_ERROR_ORDER, "belongs to task");
    assert_memory(1, 1, 10);
    tidy_task_switch(b);
    assert_ok(tidy_scope_end(of_b, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(tasks, do_not_inherit_the_scope_that_made_them)
{
    tidy_scope scope = tidy_scope_begin("main");
    tidy_task task = tidy_task_new(NULL);
    tidy_task own = tidy_task_switch(task);
    new_bytes(8);
    assert_ok(tidy_task_dispose(task));
    cr_assert_eq(tidy_task_current().id, own.id);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(1, 1, 8);
}

Test(tasks, end_the_scopes_that_they_left_open)
{
    tidy_task task = tidy_task_new("job");
    tidy_task own = tidy_task_switch(task);
    tidy_scope scope = tidy_scope_begin("outer");
    new_bytes(1);
    tidy_scope_begin("inner");
    assert_ok(tidy_keep(new_bytes(10)));
    new_bytes(100);
    tidy_task_switch(own);
    assert_fails(tidy_task_dispose(task), TIDY_ERROR_ORDER, "still open");
    assert_memory(1, 1, 10);
    assert_fails(tidy_scope_end(scope, NULL, 0), TIDY_ERROR_STALE, "not open");
}

Test(tasks, start_afresh_in_the_place_of_a_disposed_one)
{
    tidy_task old = tidy_task_new("old");
    tidy_task_switch(old);
    assert_ok(tidy_scope_set_budget(tidy_scope_begin("tight"), 1, 1));
    tidy_kernel_begin("Open");
    assert_ok(tidy_dry_run_begin());
    assert_fails(tidy_task_dispose(old), TIDY_ERROR_ORDER, "still open");
    tidy_task fresh = tidy_task_new("fresh");
    assert_refused(tidy_task_switch(old), TIDY_ERROR_STALE, "disposed of");
    assert_fails(tidy_task_dispose(old), TIDY_ERROR_STALE, "disposed of");
    assert_made(tidy_task_switch(fresh));
    new_bytes(8);
    assert_ok(tidy_task_dispose(fresh));
    assert_memory(1, 1, 8);
}

Test(tasks, of_a_thread_cannot_be_disposed_of)
{
    assert_fails(tidy_task_dispose(tidy_task_current()), TIDY_ERROR_ARGUMENT, "with the thread");
    assert_made(new_bytes(1));
}

Test(tasks, take_a_gift_into_the_scope_that_is_innermost_then)
{
    tidy_task worker = tidy_task_new("worker");
    tidy_task own = tidy_task_switch(worker);
    tidy_scope receiving = tidy_scope_begin("receive");
    tidy_task_switch(own);
    tidy_scope sending = tidy_scope_begin("send");
    tidy_tensor gift = new_bytes(8);
    assert_ok(tidy_tensor_give(gift, worker));
    assert_ok(tidy_scope_end(sending, NULL, 0));
    tidy_task_switch(worker);
    assert_ok(tidy_scope_end(tidy_scope_begin("later"), NULL, 0));
    assert_alive(gift);
    assert_ok(tidy_scope_end(receiving, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(tasks, with_no_scope_leave_a_gift_to_nobody)
{
    tidy_task worker = tidy_task_new("worker");
    tidy_scope scope = tidy_scope_begin("send");
    assert_ok(tidy_tensor_give(new_bytes(8), worker));
    assert_ok(tidy_scope_end(scope, NULL, 0));
    tidy_task_switch(worker);
    assert_ok(tidy_scope_end(tidy_scope_begin("later"), NULL, 0));
    assert_ok(tidy_task_dispose(worker));
    assert_memory(1, 1, 8);
}

Test(tasks, lose_a_gift_that_is_passed_on_before_they_run)
{
    tidy_task worker = tidy_task_new("worker");
    tidy_task own = tidy_task_switch(worker);
    tidy_scope_begin("receive");
    tidy_task_switch(own);
    tidy_scope scope = tidy_scope_begin("main");
    tidy_tensor gift = new_bytes(8);
    assert_ok(tidy_tensor_give(new_bytes(100), worker));
    assert_ok(tidy_tensor_give(gift, worker));
    assert_ok(tidy_tensor_give(gift, own));
    assert_fails(tidy_task_dispose(worker), TIDY_ERROR_ORDER, "still open");
    assert_memory(1, 1, 8);
    assert_fails(tidy_tensor_give(gift, worker), TIDY_ERROR_STALE, "disposed of");
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

static size_t heap_bytes(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

Test(tasks, pass_buffers_to_and_fro_without_using_more_memory)
{
    tidy_task tasks[2] = {tidy_task_new("a"), tidy_task_new("b")};
    tidy_scope scopes[2];
    tidy_tensor buffers[2];
    for (int i = 0; i < 2; i++) {
        tidy_task_switch(tasks[i]);
        scopes[i] = tidy_scope_begin("stage");
        buffers[i] = new_bytes(1 + i);
    }
    size_t before = heap_bytes();
    for (int round = 0; round < 100001; round++) {
        for (int i = 0; i < 2; i++) {
            tidy_task_switch(tasks[i]);
            tidy_tensor_give(buffers[(i + round) % 2], tasks[1 - i]);
        }
    }
    cr_assert_lt(heap_bytes(), before + 50000);
    assert_ok(tidy_scope_end(scopes[1], NULL, 0));
    assert_memory(1, 1, 2);
    tidy_task_switch(tasks[0]);
    assert_ok(tidy_scope_end(scopes[0], NULL, 0));
    assert_memory(0, 0, 0);
}
