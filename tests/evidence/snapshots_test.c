#include "evidence/helpers.h"

EngineSuite(snapshots);

static json_t *entry_of(const json_t *snapshot, tidy_tensor tensor)
{
    const json_t *tensors = test_json_at(snapshot, "tensors");
    const char *id = test_format("%llu", (unsigned long long)tensor.id);
    for (size_t i = 0; i < json_array_size(tensors); i++) {
        json_t *entry = json_array_get(tensors, i);
        if (strcmp(test_json_text(entry, "id"), id) == 0) return entry;
    }
    cr_assert_fail("the snapshot lacks tensor %s", id);
    return NULL;
}

Test(snapshots, describe_a_tensor_in_full)
{
    TIDY_SCOPE("main");
    tidy_scope scope = tidy_scope_begin("decode");
    tidy_kernel kernel = tidy_kernel_begin("DecodePng");
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_tensor image = tidy_tensor_new(gpu, TIDY_I32, SHAPE(4, 5, 3)); /* IMAGE */
    assert_ok(tidy_kernel_end(kernel, &image, 1));
    assert_ok(tidy_scope_end(scope, &image, 1));
    assert_ok(tidy_tensor_set_name(image, "a \"photo\""));
    tidy_step();
    assert_ok(tidy_dispose(new_bytes(60)));
    json_t *snapshot = snapshot_now();
    assert_json(snapshot, "memory",
                "{\"tensors\":1,\"buffers\":1,\"bytes\":240,\"peak_bytes\":300}");
    json_t *entry = entry_of(snapshot, image);
    assert_text(entry, "name", "a \"photo\"");
    assert_text(entry, "dtype", "int32");
    assert_json(entry, "shape", "[4,5,3]");
    assert_json(entry, "bytes", "240");
    assert_text(entry, "device", "gpu");
    assert_text(entry, "kernel", "DecodePng");
    assert_text(entry, "scope", "main/decode");
    assert_text(entry, "owner", "main");
    assert_json(entry, "age.steps", "1");
    assert_json(entry, "age.allocations", "1");
    cr_assert_eq(test_json_integer(entry, "stack.0.line"), test_marker_line(THIS_FILE, "IMAGE"));
}

Test(snapshots, show_who_shares_a_buffer_and_where_it_is_now)
{
    tidy_tensor base = new_bytes(100);
    tidy_tensor view = view_bytes(base, 4);
    tidy_tensor variable = tidy_variable_new(view, "bias");
    tidy_note note = sized_note(1, 7);
    tidy_tensor noted = tidy_note_add(&note);
    assert_ok(tidy_dispose(base));
    assert_ok(tidy_tensor_move(view, tidy_device_simulated("gpu", 0, 0)));
    assert_ok(tidy_dry_run_begin());
    new_bytes(1000);
    json_t *snapshot = snapshot_now();
    cr_assert_eq(json_array_size(test_json_at(snapshot, "tensors")), 3);
    assert_json(snapshot, "memory.bytes", "107");
    assert_json(entry_of(snapshot, view), "view", "true");
    assert_json(entry_of(snapshot, view), "buffer_bytes", "100");
    assert_json(entry_of(snapshot, variable), "variable", "true");
    assert_text(entry_of(snapshot, variable), "device", "gpu");
    assert_text(entry_of(snapshot, variable), "buffer",
                test_json_text(entry_of(snapshot, view), "buffer"));
    assert_json(entry_of(snapshot, noted), "noted", "true");
    assert_json(entry_of(snapshot, noted), "shape", "null");
}

Test(snapshots, of_nothing_are_empty_and_a_bad_path_is_an_error)
{
    assert_json(snapshot_now(), "tensors", "[]");
    assert_fails(tidy_snapshot_write(test_path("absent/snapshot.json")), TIDY_ERROR_IO, "absent");
    assert_fails(tidy_snapshot_write(NULL), TIDY_ERROR_ARGUMENT, "path");
}
