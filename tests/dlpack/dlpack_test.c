#include <dlpack/dlpack.h>
#include <pthread.h>
#include <stdlib.h>
#include <tidyscope/tidyscope.h>

#include "support/support.h"

static float values[8] = {0, 1, 2, 3, 4, 5, 6, 7};
static int64_t shape[] = {2, 3};
static int deleted;

static void count_deletion(DLManagedTensorVersioned *self)
{
    cr_assert_eq(self->manager_ctx, &deleted);
    deleted++;
}

static void count_legacy_deletion(DLManagedTensor *self)
{
    cr_assert_eq(self->manager_ctx, &deleted);
    deleted++;
}

static DLManagedTensorVersioned foreign(void)
{
    DLTensor tensor = {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 2 * sizeof(float)};
    return (DLManagedTensorVersioned){
        {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}, &deleted, count_deletion, 0, tensor};
}

static tidy_tensor ours(tidy_device device)
{
    return tidy_tensor_new(device, TIDY_F32, 2, shape);
}

Test(import, runs_the_deleter_with_the_last_view)
{
    DLManagedTensorVersioned managed = foreign();
    tidy_scope scope = tidy_scope_begin("request");
    tidy_tensor tensor = tidy_dlpack_import(&managed);
    cr_assert_eq(tidy_tensor_data(tensor), values + 2);
    cr_assert_eq(tidy_memory().bytes, 24);
    tidy_tensor view = tidy_tensor_view(tensor, 0, NULL);
    tidy_scope_end(scope, &view, 1);
    cr_assert_eq(deleted, 0);
    tidy_dispose(view);
    cr_assert_eq(deleted, 1);
    cr_assert_eq(tidy_memory().bytes, 0);
}

Test(import, takes_the_legacy_struct_with_or_without_a_deleter)
{
    DLManagedTensor managed = {foreign().dl_tensor, &deleted, count_legacy_deletion};
    cr_assert_eq(tidy_dispose(tidy_dlpack_import_legacy(&managed)), TIDY_OK);
    managed.deleter = NULL;
    cr_assert_eq(tidy_dispose(tidy_dlpack_import_legacy(&managed)), TIDY_OK);
    cr_assert_eq(deleted, 1);
}

Test(import, takes_empty_tensors_and_any_stride_on_an_axis_of_one)
{
    DLManagedTensorVersioned managed = foreign();
    managed.dl_tensor.shape = (int64_t[]){1, 3};
    managed.dl_tensor.strides = (int64_t[]){99, 1};
    cr_assert_eq(tidy_dispose(tidy_dlpack_import(&managed)), TIDY_OK);
    managed.dl_tensor.shape[1] = 0;
    managed.dl_tensor.data = NULL;
    cr_assert_eq(tidy_dispose(tidy_dlpack_import(&managed)), TIDY_OK);
    cr_assert_eq(deleted, 2);
}

static void check_refused(DLManagedTensorVersioned *managed, tidy_status status, const char *reason)
{
    cr_assert_eq(tidy_dlpack_import(managed).id, 0, "%s", reason);
    cr_assert_eq(tidy_last_status(), status, "%s", tidy_last_error());
    assert_contains(tidy_last_error(), reason);
    cr_assert_eq(deleted, 0);
    cr_assert_eq(tidy_memory().tensors, 0);
    if (managed) *managed = foreign();
}

Test(import, leaves_what_it_refuses_to_the_caller)
{
    DLManagedTensorVersioned managed = foreign();
    check_refused(NULL, TIDY_ERROR_ARGUMENT, "NULL");
    managed.version.major = 2;
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "DLPack 2.");
    managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "read-only");
    managed.flags = DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
    managed.dl_tensor.dtype = (DLDataType){kDLInt, 4, 1};
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "pads");
    managed.dl_tensor.strides = (int64_t[]){1, 2};
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "contiguous");
    managed.dl_tensor.device.device_type = kDLOpenCL;
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "neither the CPU");
    managed.dl_tensor.dtype.code = 255;
    check_refused(&managed, TIDY_ERROR_UNSUPPORTED, "later DLPack");
    managed.dl_tensor.data = NULL;
    check_refused(&managed, TIDY_ERROR_ARGUMENT, "no data");
    managed.dl_tensor.shape = NULL;
    check_refused(&managed, TIDY_ERROR_ARGUMENT, "tidy_dlpack_import");
    managed.dl_tensor.ndim = -1;
    check_refused(&managed, TIDY_ERROR_ARGUMENT, "tidy_dlpack_import");
}

static void *delete_export(void *context)
{
    DLManagedTensorVersioned *managed = context;
    managed->deleter(managed);
    return NULL;
}

Test(export, outlives_its_scope_until_another_thread_deletes_it)
{
    tidy_scope scope = tidy_scope_begin("request");
    tidy_tensor tensor = ours(tidy_device_simulated("gpu", 1024, 0));
    void *data = tidy_tensor_data(tensor);
    DLManagedTensorVersioned *managed = tidy_dlpack_export(tensor);
    tidy_scope_end(scope, NULL, 0);

    const DLTensor *theirs = &managed->dl_tensor;
    cr_assert_eq(managed->version.major, DLPACK_MAJOR_VERSION);
    cr_assert_eq((char *)theirs->data + theirs->byte_offset, data);
    cr_assert_eq(theirs->device.device_type, kDLCPU);
    cr_assert(theirs->dtype.code == kDLFloat && theirs->dtype.bits == 32 &&
              theirs->dtype.lanes == 1);
    cr_assert_eq(theirs->ndim, 2);
    cr_assert_arr_eq(theirs->shape, shape, sizeof shape);
    cr_assert(theirs->strides[0] == 3 && theirs->strides[1] == 1);
    cr_assert_eq(tidy_memory().bytes, 24);

    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, delete_export, managed), 0);
    pthread_join(thread, NULL);
    cr_assert_eq(tidy_memory().tensors, 0);
    cr_assert_eq(tidy_memory().bytes, 0);
}

Test(export, comes_back_as_a_view)
{
    tidy_tensor tensor = ours(tidy_device_host());
    tidy_tensor back = tidy_dlpack_import(tidy_dlpack_export(tensor));
    tidy_tensor again = tidy_dlpack_import_legacy(tidy_dlpack_export_legacy(back));
    cr_assert_eq(tidy_tensor_data(again), tidy_tensor_data(tensor));
    cr_assert_eq(tidy_memory().tensors, 3);
    cr_assert_eq(tidy_memory().bytes, 24);
}

Test(export, keeps_each_kind_of_cuda_memory)
{
    const DLDeviceType types[] = {kDLCUDA, kDLCUDAHost, kDLCUDAManaged};
    const char *const names[] = {"cuda:3", "cuda:3:pinned", "cuda:3:managed"};
    for (int i = 0; i < 3; i++) {
        DLManagedTensorVersioned managed = foreign();
        managed.dl_tensor.device = (DLDevice){types[i], 3};
        tidy_tensor tensor = tidy_dlpack_import(&managed);
        cr_assert_eq(tidy_device_memory(tidy_device_foreign(names[i])).bytes, 24);
        DLManagedTensor *again = tidy_dlpack_export_legacy(tensor);
        tidy_dispose(tensor);
        cr_assert(again->dl_tensor.device.device_type == types[i] &&
                  again->dl_tensor.device.device_id == 3);
        cr_assert_eq(deleted, i);
        again->deleter(again);
        cr_assert_eq(deleted, i + 1);
    }
}

static void check_not_exported(tidy_tensor tensor, tidy_status status)
{
    uint64_t tensors = tidy_memory().tensors;
    cr_assert_null(tidy_dlpack_export(tensor));
    cr_assert_eq(tidy_last_status(), status, "%s", tidy_last_error());
    cr_assert_eq(tidy_memory().tensors, tensors);
}

Test(export, refuses_what_dlpack_cannot_describe)
{
    tidy_device host = tidy_device_host();
    check_not_exported((tidy_tensor){0}, TIDY_ERROR_STALE);
    check_not_exported(tidy_note_new(values, host, TIDY_F32, 2, shape), TIDY_ERROR_NO_DATA);
    check_not_exported(tidy_tensor_new(host, tidy_dtype_opaque("q4_0", 32, 18), 2, shape),
                       TIDY_ERROR_UNSUPPORTED);
    check_not_exported(
        tidy_tensor_adopt(values, NULL, NULL, tidy_device_foreign("npu"), TIDY_F32, 2, shape),
        TIDY_ERROR_UNSUPPORTED);
}

Test(export, outlives_a_variable_that_is_assigned_again)
{
    tidy_tensor first = ours(tidy_device_host());
    void *data = tidy_tensor_data(first);
    tidy_tensor variable = tidy_variable_new(first, "weights");
    tidy_dispose(first);
    DLManagedTensorVersioned *managed = tidy_dlpack_export(variable);
    tidy_variable_assign(variable, ours(tidy_device_host()));
    cr_assert_eq(managed->dl_tensor.data, data);
    cr_assert_eq(tidy_memory().bytes, 48);
    managed->deleter(managed);
    cr_assert_eq(tidy_memory().bytes, 24);
}
