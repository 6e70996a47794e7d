#include <pthread.h>

#include "engine/helpers.h"

EngineSuite(threads);

static void *make_one(void *out_tensor)
{
    *(tidy_tensor *)out_tensor = new_bytes(8);
    return NULL;
}

Test(threads, have_their_own_scopes_and_their_tensors_outlive_them)
{
    tidy_scope scope = tidy_scope_begin("main");
    tidy_tensor tensor;
    on_thread(make_one, &tensor);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    tidy_tensor view = view_bytes(tensor, 4);
    assert_memory(2, 1, 8);
    assert_ok(tidy_dispose(tensor));
    assert_ok(tidy_dispose(view));
    assert_memory(0, 0, 0);
}

static void *dispose_twice(void *tensor)
{
    cr_assert_str_eq(tidy_last_error(), "");
    assert_ok(tidy_dispose(*(tidy_tensor *)tensor));
    assert_fails(tidy_dispose(*(tidy_tensor *)tensor), TIDY_ERROR_STALE, "double dispose");
    return NULL;
}

Test(threads, may_dispose_of_any_tensor_and_have_their_own_errors)
{
    tidy_scope scope = tidy_scope_begin("main");
    tidy_tensor tensor = new_bytes(8);
    new_bytes(-1);
    on_thread(dispose_twice, &tensor);
    assert_fails(tidy_last_status(), TIDY_ERROR_ARGUMENT, "negative");
    assert_memory(0, 0, 0);
    assert_ok(tidy_scope_end(scope, NULL, 0));
}

static void *leave_a_scope_open(void *out_tensor)
{
    tidy_scope_begin("forgotten");
    return make_one(out_tensor);
}

static void *use_a_scope(void *unused)
{
    TIDY_SCOPE("next");
    new_bytes(100);
    return unused;
}

Test(threads, leave_alive_what_their_open_scopes_own)
{
    tidy_tensor tensor;
    on_thread(leave_a_scope_open, &tensor);
    on_thread(use_a_scope, NULL);
    assert_alive(tensor);
    assert_memory(1, 1, 8);
}

static void *work_in_task(void *task)
{
    assert_made(tidy_task_switch(*(tidy_task *)task));
    new_bytes(8);
    return NULL;
}

Test(threads, pass_a_task_on_with_its_open_scopes)
{
    tidy_task task = tidy_task_new("job");
    tidy_task own = tidy_task_switch(task);
    tidy_scope scope = tidy_scope_begin("request");
    tidy_task_switch(own);
    on_thread(work_in_task, &task);
    on_thread(work_in_task, &task);
    assert_memory(2, 2, 16);
    assert_made(tidy_task_switch(task));
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

static void *try_to_take(void *task)
{
    tidy_task own = tidy_task_current();
    assert_refused(tidy_task_switch(*(tidy_task *)task), TIDY_ERROR_ORDER, "another thread");
    assert_fails(tidy_task_dispose(*(tidy_task *)task), TIDY_ERROR_ORDER, "another thread");
    cr_assert_eq(tidy_task_current().id, own.id);
    return NULL;
}

Test(threads, cannot_take_a_task_that_is_current_or_that_is_a_threads_own)
{
    tidy_task task = tidy_task_new("job");
    tidy_task own = tidy_task_switch(task);
    on_thread(try_to_take, &task);
    on_thread(try_to_take, &own);
}

static void *give_one(void *task)
{
    TIDY_SCOPE("produce");
    assert_ok(tidy_tensor_give(new_bytes(8), *(tidy_task *)task));
    return NULL;
}

Test(threads, give_tensors_to_a_task_that_runs_elsewhere)
{
    tidy_task own = tidy_task_current();
    tidy_scope scope = tidy_scope_begin("consume");
    for (int i = 0; i < 40; i++) on_thread(give_one, &own);
    assert_memory(40, 40, 320);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

static void dispose_at_thread_exit(void *tensor)
{
    tidy_dispose(*(tidy_tensor *)tensor);
    use_a_scope(NULL);
}

static void *hold_in_thread_storage(void *tensor)
{
    pthread_key_t key;
    cr_assert_eq(pthread_key_create(&key, dispose_at_thread_exit), 0);
    cr_assert_eq(pthread_setspecific(key, tensor), 0);
    return make_one(tensor);
}

Test(threads, may_use_the_library_from_their_last_destructors)
{
    tidy_tensor tensor;
    on_thread(hold_in_thread_storage, &tensor);
    assert_memory(0, 0, 0);
    cr_assert_eq(tidy_memory().peak_bytes, 100);
}
