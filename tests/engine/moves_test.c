#include "engine/helpers.h"

EngineSuite(moves);

Test(moves, take_the_buffer_with_all_its_views_and_are_counted)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_tensor base = new_bytes(100);
    tidy_tensor view = view_bytes(base, 1);
    assert_ok(tidy_tensor_move(view, gpu));
    assert_ok(tidy_tensor_move(base, gpu));
    cr_assert_eq(describe(base).device.id, gpu.id);
    assert_on(gpu, 2, 1, 100);
    assert_on(HOST, 0, 0, 0);
    tidy_memory_info there = tidy_device_memory(gpu);
    cr_assert(there.moves == 1 && there.moved_bytes == 100);
    cr_assert_eq(tidy_device_memory(HOST).moves, 0);
    cr_assert_eq(tidy_memory().peak_bytes, 100);
    assert_ok(tidy_dispose(base));
    assert_ok(tidy_tensor_move(view, HOST));
    assert_on(HOST, 1, 1, 100);
    cr_assert_eq(tidy_memory().moves, 2);
}

Test(moves, copy_the_data_between_allocators)
{
    heap counts = {0};
    tidy_allocator allocator = heap_allocator(&counts);
    tidy_device arena = tidy_device_new("arena", &allocator);
    tidy_tensor base = bytes_on(tidy_device_simulated("gpu", 0, 0), 2 << 20);
    memcpy(tidy_tensor_data(base), "abcdef", 7);
    tidy_tensor tail = tidy_tensor_view_at(base, 3, TIDY_U8, SHAPE(4));
    assert_ok(tidy_tensor_move(base, arena));
    cr_assert_eq(counts.bytes, 2 << 20);
    cr_assert_str_eq(tidy_tensor_data(tail), "def");
    assert_ok(tidy_tensor_move(tail, HOST));
    cr_assert(counts.blocks == 0 && counts.copies == 2);
    cr_assert_str_eq(tidy_tensor_data(base), "abcdef");
    assert_ok(tidy_dispose(base));
    assert_ok(tidy_dispose(tail));
    assert_memory(0, 0, 0);
}

Test(moves, that_fail_leave_the_buffer_where_it_was)
{
    heap counts = {.refuses = true};
    tidy_allocator allocator = heap_allocator(&counts);
    tidy_device arena = tidy_device_new("arena", &allocator);
    assert_ok(tidy_device_set_budget(arena, 8, 1));
    tidy_tensor tensor = new_bytes(8);
    void *data = tidy_tensor_data(tensor);
    assert_fails(tidy_tensor_move(tensor, arena), TIDY_ERROR_OUT_OF_MEMORY, "arena");
    counts = (heap){.copy_fails = true};
    assert_fails(tidy_tensor_move(tensor, arena), TIDY_ERROR_DEVICE, "from host to arena");
    assert_fails(tidy_tensor_move(tensor, tidy_device_simulated("tiny", 4, 0)), TIDY_ERROR_OVERSIZE,
                 "tiny");
    assert_fails(tidy_tensor_move(tensor, tidy_device_foreign("cuda")), TIDY_ERROR_ARGUMENT,
                 "no allocator");
    cr_assert(counts.blocks == 0 && tidy_tensor_data(tensor) == data && tidy_memory().moves == 0);
    assert_on(HOST, 1, 1, 8);
    counts.copy_fails = false;
    assert_ok(tidy_tensor_move(tensor, arena));
}

Test(moves, free_room_on_the_device_that_they_leave)
{
    tidy_device gpu = tidy_device_simulated("gpu", 100, 0);
    tidy_tensor first = bytes_on(gpu, 60);
    tidy_tensor second = new_bytes(60);
    assert_fails(tidy_tensor_move(second, gpu), TIDY_ERROR_OUT_OF_MEMORY, "gpu");
    assert_ok(tidy_tensor_move(first, HOST));
    assert_ok(tidy_tensor_move(second, gpu));
    assert_made(bytes_on(gpu, 40));
    assert_refused(bytes_on(gpu, 1), TIDY_ERROR_OUT_OF_MEMORY, "gpu");
}
