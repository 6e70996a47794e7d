#include "engine/helpers.h"

EngineSuite(bad_input);

Test(bad_input, shapes_are_refused_wherever_one_is_taken)
{
    static const int64_t dims[TIDY_MAX_RANK + 1] = {2, -3};
    const struct {
        int rank;
        const int64_t *dims;
        const char *error;
    } cases[] = {{2, dims, "float32[2,-3] has a negative"},
                 {SHAPE(0, -1), "negative"},
                 {SHAPE(INT64_MIN), "negative"},
                 {-2, dims, "the rank is -2"},
                 {TIDY_MAX_RANK + 1, dims, "the rank is 65"},
                 {1, NULL, "`dims` is NULL"},
                 {SHAPE(INT64_MAX), "overflows"},
                 {SHAPE(INT64_C(1) << 61), "overflows"},
                 {SHAPE(INT64_C(1) << 32, INT64_C(1) << 32), "overflows"}};
    tidy_tensor base = tidy_tensor_new(HOST, TIDY_F32, SHAPE(2));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int rank = cases[i].rank;
        const int64_t *shape = cases[i].dims;
        const char *error = cases[i].error;
        uint64_t bytes = 0;
        assert_refused(tidy_tensor_new(HOST, TIDY_F32, rank, shape), TIDY_ERROR_ARGUMENT, error);
        assert_refused(tidy_tensor_view(base, rank, shape), TIDY_ERROR_ARGUMENT, error);
        assert_refused(tidy_note_new(KEY(1), HOST, TIDY_F32, rank, shape), TIDY_ERROR_ARGUMENT,
                       error);
        assert_fails(tidy_dtype_bytes(TIDY_F32, rank, shape, &bytes), TIDY_ERROR_ARGUMENT, error);
    }
    assert_memory(1, 1, 8);
}

Test(bad_input, a_request_beyond_the_machine_is_oversize)
{
    assert_refused(bytes_on(tidy_device_simulated("gpu", 0, 0), INT64_MAX),
                   TIDY_ERROR_OUT_OF_MEMORY, "gpu");
#ifndef __SANITIZE_ADDRESS__ /* whose malloc would abort */
    assert_refused(new_bytes(INT64_C(1) << 60), TIDY_ERROR_OVERSIZE, "host");
#endif
    assert_memory(0, 0, 0);
}

static void assert_unusable(tidy_tensor tensor, tidy_tensor variable, const char *error)
{
    tidy_tensor_info info;
    assert_dead(tensor);
    assert_fails(tidy_tensor_data(tensor) ? TIDY_OK : tidy_last_status(), TIDY_ERROR_STALE, error);
    assert_fails(tidy_keep(tensor), TIDY_ERROR_STALE, error);
    assert_fails(tidy_tensor_move(tensor, HOST), TIDY_ERROR_STALE, error);
    assert_fails(tidy_tensor_set_name(tensor, "x"), TIDY_ERROR_STALE, error);
    assert_fails(tidy_tensor_describe(tensor, &info), TIDY_ERROR_STALE, error);
    assert_fails(tidy_tensor_give(tensor, tidy_task_current()), TIDY_ERROR_STALE, error);
    assert_fails(tidy_variable_assign(variable, tensor), TIDY_ERROR_STALE, error);
    assert_fails(tidy_variable_assign(tensor, variable), TIDY_ERROR_STALE, error);
    assert_refused(tidy_variable_new(tensor, NULL), TIDY_ERROR_STALE, error);
    assert_refused(view_bytes(tensor, 1), TIDY_ERROR_STALE, error);
    assert_fails(tidy_dispose(tensor), TIDY_ERROR_STALE, error);
}

Test(bad_input, null_stale_and_made_up_tensors_are_refused)
{
    tidy_tensor stale = new_bytes(8);
    tidy_tensor variable = tidy_variable_new(stale, NULL);
    assert_ok(tidy_dispose(stale));
    assert_unusable(NO_TENSOR, variable, "null tensor");
    assert_unusable(stale, variable, "disposed of");
    const uint64_t made_up[] = {1, 1024, 0xdeadbeef, 0xcdcdcdcdcdcdcdcd, UINT64_MAX};
    for (size_t i = 0; i < sizeof made_up / sizeof *made_up; i++)
        assert_unusable((tidy_tensor){made_up[i]}, variable, "never was a tensor");
    assert_memory(1, 1, 8);
}

Test(bad_input, other_handles_that_are_null_or_made_up_are_refused)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor tensor = new_bytes(8);
    const uint64_t made_up[] = {0, 77, 0xdeadbeef, UINT64_MAX};
    for (size_t i = 0; i < sizeof made_up / sizeof *made_up; i++) {
        uint64_t id = made_up[i];
        tidy_device device = {id};
        assert_fails(tidy_scope_end((tidy_scope){id}, NULL, 0), TIDY_ERROR_STALE, "scope");
        assert_fails(tidy_scope_set_budget((tidy_scope){id}, 1, 1), TIDY_ERROR_STALE, "scope");
        assert_fails(tidy_kernel_end((tidy_kernel){id}, NULL, 0), TIDY_ERROR_STALE, "kernel");
        assert_fails(tidy_label_end((tidy_label){id}), TIDY_ERROR_STALE, "label");
        assert_fails(tidy_task_dispose((tidy_task){id}), TIDY_ERROR_STALE, "task");
        assert_fails(tidy_tensor_give(tensor, (tidy_task){id}), TIDY_ERROR_STALE, "task");
        assert_refused(tidy_task_switch((tidy_task){id}), TIDY_ERROR_STALE, "task");
        assert_refused(bytes_on(device, 1), TIDY_ERROR_ARGUMENT, "unknown device");
        assert_refused(tidy_pool_new("pool", device), TIDY_ERROR_ARGUMENT, "unknown device");
        assert_fails(tidy_tensor_move(tensor, device), TIDY_ERROR_ARGUMENT, "unknown device");
        assert_fails(tidy_device_set_budget(device, 1, 1), TIDY_ERROR_ARGUMENT, "unknown device");
        cr_assert_null(tidy_device_name(device));
        cr_assert_eq(tidy_device_memory(device).tensors, id ? 0 : 1);
    }
    assert_fails(tidy_label_end((tidy_label){scope.id}), TIDY_ERROR_STALE, "not open");
    assert_memory(1, 1, 8);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(bad_input, null_pointers_are_refused_and_change_nothing)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_kernel kernel = tidy_kernel_begin(NULL);
    tidy_tensor tensor = new_bytes(8);
    assert_fails(tidy_kernel_end(kernel, NULL, 1), TIDY_ERROR_ARGUMENT, "`outputs`");
    assert_ok(tidy_kernel_end(kernel, &tensor, 1));
    assert_fails(tidy_scope_end(scope, NULL, 1), TIDY_ERROR_ARGUMENT, "`results`");
    assert_refused(tidy_scope_run("work", NULL, NULL), TIDY_ERROR_ARGUMENT, "`body`");
    assert_fails(tidy_tensor_describe(tensor, NULL), TIDY_ERROR_ARGUMENT, "no room");
    assert_fails(tidy_memory_sized(HOST, 64, NULL), TIDY_ERROR_ARGUMENT, "no room");
    assert_fails(tidy_dtype_bytes(TIDY_U8, 0, NULL, NULL), TIDY_ERROR_ARGUMENT, "`out_bytes`");
    assert_fails(tidy_tensor_each(NULL, NULL), TIDY_ERROR_ARGUMENT, "`visit`");
    assert_fails(tidy_device_set_limits(HOST, NULL), TIDY_ERROR_ARGUMENT, "NULL");
    assert_fails(tidy_profile_end(NULL), TIDY_ERROR_ARGUMENT, "NULL");
    assert_fails(tidy_note_update(NULL), TIDY_ERROR_ARGUMENT, "NULL");
    tidy_note_failure(NULL, TIDY_ERROR_OUT_OF_MEMORY, NULL);
    tidy_scope_leave(NULL);
    assert_memory(1, 1, 8);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
}

Test(bad_input, notes_that_make_no_sense_are_refused)
{
    tidy_note notes[] = {sized_note(1, 8), sized_note(1, 8), sized_note(1, 8),
                         sized_note(1, UINT64_MAX)};
    const char *const errors[] = {"its size", "unknown domain", "unknown device", "negative"};
    notes[0].size = 0;
    notes[1].domain.id = 200;
    notes[2].device.id = 200;
    for (int i = 0; i < 4; i++)
        assert_refused(tidy_note_add(&notes[i]), TIDY_ERROR_ARGUMENT, errors[i]);
    assert_memory(0, 0, 0);
}

Test(bad_input, leaves_one_printable_line_that_success_does_not_clear)
{
    bytes_on(tidy_device_foreign("two\nlines\033[0m"), 1);
    assert_made(new_bytes(1));
    assert_fails(tidy_last_status(), TIDY_ERROR_ARGUMENT, "lines");
    cr_assert_null(strpbrk(tidy_last_error(), "\n\033"));
    cr_assert_str_eq(tidy_status_text(TIDY_ERROR_ARGUMENT), "invalid argument");
}
