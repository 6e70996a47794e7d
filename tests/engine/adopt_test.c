#include <stdio.h>

#include "engine/helpers.h"

EngineSuite(adopt);

static char deleted[8];

static void note_deletion(void *handle, void *context)
{
    cr_assert_eq(context, deleted);
    deleted[strlen(deleted)] = *(const char *)handle;
}

static tidy_tensor adopt_with(tidy_deleter deleter, const char *handle, void *context)
{
    return tidy_tensor_adopt((void *)handle, deleter, context, HOST, TIDY_U8, SHAPE(4));
}

static tidy_tensor adopt(const char *handle)
{
    return adopt_with(note_deletion, handle, deleted);
}

Test(adopt, runs_the_deleter_once_when_the_last_view_is_gone)
{
    tidy_tensor tensor = adopt("abc");
    cr_assert_str_eq(tidy_tensor_data(tensor), "abc");
    tidy_tensor view = view_bytes(tensor, 2);
    assert_ok(tidy_dispose(tensor));
    cr_assert_str_eq(deleted, "");
    assert_memory(1, 1, 4);
    assert_ok(tidy_dispose(view));
    cr_assert_str_eq(deleted, "a");
    assert_memory(0, 0, 0);
}

Test(adopt, has_a_scope_delete_the_newest_first)
{
    tidy_scope scope = tidy_scope_begin("work");
    adopt("a");
    adopt_with(NULL, "needs no deleter", NULL);
    adopt("b");
    adopt("c");
    assert_ok(tidy_scope_end(scope, NULL, 0));
    cr_assert_str_eq(deleted, "cba");
    assert_memory(0, 0, 0);
}

static void close_file(void *file, void *context)
{
    (void)context;
    fclose(file);
}

Test(adopt, lets_a_scope_close_a_file)
{
    tidy_scope scope = tidy_scope_begin("work");
    FILE *file = fopen(test_path("log"), "w");
    tidy_tensor_adopt(file, close_file, NULL, HOST, tidy_dtype_opaque("FILE", 1, 0), 0, NULL);
    fputs("buffered", file);
    assert_memory(1, 1, 0);
    cr_assert_str_eq(test_read_file(test_path("log")), "");
    assert_ok(tidy_scope_end(scope, NULL, 0));
    cr_assert_str_eq(test_read_file(test_path("log")), "buffered");
}

Test(adopt, leaves_the_handle_with_the_caller_on_failure)
{
    assert_refused(adopt(NULL), TIDY_ERROR_ARGUMENT, "NULL");
    assert_refused(tidy_tensor_adopt("a", note_deletion, deleted, HOST, TIDY_U8, SHAPE(-1)),
                   TIDY_ERROR_ARGUMENT, "negative");
    assert_ok(tidy_device_set_budget(HOST, 3, 0));
    assert_refused(adopt("a"), TIDY_ERROR_OUT_OF_MEMORY, "budget");
    cr_assert_str_eq(deleted, "");
    assert_memory(0, 0, 0);
}

Test(adopt, works_on_a_foreign_device_and_cannot_move)
{
    tidy_device gpu = tidy_device_foreign("cuda:0");
    tidy_tensor tensor = tidy_tensor_adopt("a", note_deletion, deleted, gpu, TIDY_F32, SHAPE(4));
    assert_fails(tidy_tensor_move(tensor, HOST), TIDY_ERROR_ARGUMENT, "cannot move");
    assert_on(gpu, 1, 1, 16);
}

static void dispose_of_context(void *handle, void *tensor)
{
    (void)handle;
    assert_ok(tidy_dispose(*(tidy_tensor *)tensor));
}

Test(adopt, allows_a_deleter_to_dispose_of_a_tensor_of_the_ending_scope)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor older = adopt("a");
    adopt_with(dispose_of_context, "b", &older);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    cr_assert_str_eq(deleted, "a");
    assert_memory(0, 0, 0);
}

static void make_tensors(void *handle, void *context)
{
    (void)handle;
    (void)context;
    for (int i = 0; i < 100; i++) {
        TIDY_SCOPE("deleter");
        new_bytes(1000);
        tidy_escape(new_bytes(1));
    }
}

Test(adopt, gives_what_a_deleter_makes_to_the_enclosing_scope)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope inner = tidy_scope_begin("inner");
    adopt("a");
    tidy_tensor result = new_bytes(5000);
    adopt_with(make_tensors, "b", NULL);
    assert_ok(tidy_scope_end(inner, &result, 1));
    cr_assert_str_eq(deleted, "a");
    assert_memory(101, 101, 5100);
    assert_ok(tidy_scope_end(outer, NULL, 0));
    assert_memory(0, 0, 0);
}

static void end_context(void *handle, void *scope)
{
    (void)handle;
    assert_ok(tidy_scope_end(*(tidy_scope *)scope, NULL, 0));
}

Test(adopt, loses_nothing_when_a_deleter_ends_the_enclosing_scope)
{
    tidy_scope outer = tidy_scope_begin("outer");
    adopt("a");
    tidy_scope inner = tidy_scope_begin("inner");
    adopt("b");
    adopt_with(end_context, "c", &outer);
    assert_ok(tidy_scope_end(inner, NULL, 0));
    cr_assert_str_eq(deleted, "ba");
    assert_memory(0, 0, 0);
}

static void dispose_of_task(void *handle, void *out_status)
{
    (void)handle;
    *(tidy_status *)out_status = tidy_task_dispose(tidy_task_current());
}

Test(adopt, stops_a_deleter_from_disposing_of_the_task_that_runs_it)
{
    tidy_task task = tidy_task_new("job");
    tidy_task_switch(task);
    tidy_scope scope = tidy_scope_begin("work");
    tidy_status status = TIDY_OK;
    new_bytes(1);
    adopt_with(dispose_of_task, "a", &status);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_fails(status, TIDY_ERROR_ARGUMENT, "is ending");
    assert_ok(tidy_task_dispose(task));
    assert_memory(0, 0, 0);
}
