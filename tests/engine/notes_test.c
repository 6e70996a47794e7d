#include <stddef.h>

#include "engine/helpers.h"

EngineSuite(notes);

Test(notes, are_counted_and_never_freed_by_a_scope)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor noted = tidy_note_new(KEY(1), HOST, TIDY_F32, SHAPE(2, 3));
    view_bytes(noted, 2);
    assert_memory(2, 1, 24);
    assert_ok(tidy_tensor_give(noted, tidy_task_current()));
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(1, 1, 24);
    cr_assert_eq(tidy_note_find(DEFAULT_DOMAIN, KEY(1)).id, noted.id);
    cr_assert_eq(describe(noted).flags, TIDY_TENSOR_NOTED);
    tidy_note_dispose(KEY(1));
    assert_dead(noted);
    assert_memory(0, 0, 0);
}

Test(notes, and_their_views_have_no_data)
{
    tidy_tensor noted = tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(8));
    cr_assert_null(tidy_tensor_data(noted));
    cr_assert_null(tidy_tensor_data(view_bytes(noted, 4)));
    assert_fails(tidy_last_status(), TIDY_ERROR_NO_DATA, "is noted");
}

Test(notes, replace_a_live_key)
{
    tidy_tensor old = tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(100));
    tidy_note_retain(DEFAULT_DOMAIN, KEY(1));
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(7));
    assert_dead(old);
    assert_memory(1, 1, 7);
    cr_assert_eq(tidy_memory().peak_bytes, 100);
    tidy_note_release(DEFAULT_DOMAIN, KEY(1));
    assert_memory(0, 0, 0);
}

Test(notes, ignore_null_and_unknown_keys)
{
    tidy_checkpoint start = tidy_checkpoint_take();
    for (uintptr_t key = 0; key < 2; key++) {
        tidy_note note = sized_note(key, 8);
        tidy_note_dispose(KEY(key));
        tidy_note_retain(DEFAULT_DOMAIN, KEY(key));
        tidy_note_release(DEFAULT_DOMAIN, KEY(key));
        tidy_note_move(DEFAULT_DOMAIN, KEY(key), HOST);
        assert_ok(tidy_note_update(&note));
        cr_assert_eq(tidy_note_find(DEFAULT_DOMAIN, KEY(key)).id, 0);
    }
    cr_assert_eq(tidy_last_status(), TIDY_OK);
    cr_assert_eq(tidy_note_new(NULL, HOST, TIDY_U8, SHAPE(8)).id, 0);
    assert_ok(tidy_check_leaks(start));
}

Test(notes, forget_their_key_when_disposed_of_by_handle)
{
    assert_ok(tidy_dispose(tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(8))));
    new_bytes(1);
    cr_assert_eq(tidy_note_find(DEFAULT_DOMAIN, KEY(1)).id, 0);
    tidy_note_dispose(KEY(1));
    assert_memory(1, 1, 1);
}

Test(notes, keep_domains_apart)
{
    tidy_note note = sized_note(1, 10);
    note.domain = tidy_domain_open("torch");
    cr_assert_eq(tidy_domain_open("torch").id, note.domain.id);
    tidy_tensor in_domain = tidy_note_add(&note);
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(1));
    tidy_note_release(tidy_domain_open("ggml"), KEY(1));
    assert_memory(2, 2, 11);
    tidy_note_dispose(KEY(1));
    cr_assert_eq(tidy_note_find(note.domain, KEY(1)).id, in_domain.id);
    tidy_note_release(note.domain, KEY(1));
    assert_memory(0, 0, 0);
}

Test(notes, last_until_the_last_release)
{
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(8));
    for (int i = 0; i < 2; i++) tidy_note_retain(DEFAULT_DOMAIN, KEY(1));
    for (int i = 0; i < 2; i++) tidy_note_release(DEFAULT_DOMAIN, KEY(1));
    assert_memory(1, 1, 8);
    tidy_note_release(DEFAULT_DOMAIN, KEY(1));
    assert_memory(0, 0, 0);
}

Test(notes, share_a_buffer_by_its_key_until_the_last_is_gone)
{
    tidy_device gpu = tidy_device_foreign("gpu");
    for (uintptr_t key = 1; key <= 3; key++) {
        tidy_note note = sized_note(key, 100 / key);
        note.buffer_key = KEY(2);
        note.device = key == 1 ? gpu : HOST;
        assert_made(tidy_note_add(&note));
        tidy_note_dispose(KEY(key - 1));
        assert_on(gpu, 1, 1, 100);
    }
    tidy_note_dispose(KEY(3));
    assert_memory(0, 0, 0);
    tidy_note later = sized_note(4, 7);
    later.buffer_key = KEY(2);
    assert_made(tidy_note_add(&later));
    assert_on(HOST, 1, 1, 7);
}

Test(notes, take_their_bytes_from_the_engine_the_shape_or_not_at_all)
{
    tidy_note note = sized_note(1, 512);
    note.dtype = TIDY_F32;
    note.rank = 1;
    note.dims = (const int64_t[]){3};
    cr_assert_eq(describe(tidy_note_add(&note)).bytes, 512);
    note.bytes = 0;
    cr_assert_eq(describe(tidy_note_add(&note)).bytes, 12);
    note.flags = TIDY_NOTE_NO_BYTES;
    cr_assert_eq(describe(tidy_note_add(&note)).bytes, 0);
    note.size = offsetof(tidy_note, bytes);
    cr_assert_eq(describe(tidy_note_add(&note)).bytes, 12);
    assert_memory(1, 1, 12);
}

Test(notes, are_updated_with_what_was_not_known)
{
    tidy_note note = sized_note(1, 0);
    tidy_tensor noted = tidy_note_add(&note);
    cr_assert_eq(describe(noted).rank, -1);
    note.dtype = TIDY_F32;
    note.rank = 5;
    note.dims = (const int64_t[]){1, 2, 3, 4, 5};
    assert_ok(tidy_note_update(&note));
    cr_assert_eq(describe(noted).dims[4], 5);
    assert_memory(1, 1, 480);
    note.rank = 2;
    assert_ok(tidy_note_update(&note));
    assert_memory(1, 1, 8);
    cr_assert_eq(tidy_memory().peak_bytes, 480);
    tidy_note_dispose(KEY(1));
    assert_memory(0, 0, 0);
}

Test(notes, move_and_never_fail_for_a_limit)
{
    tidy_device gpu = tidy_device_foreign("gpu");
    assert_ok(tidy_device_set_budget(gpu, 10, 1));
    assert_made(tidy_note_new(KEY(1), gpu, TIDY_U8, SHAPE(100)));
    tidy_tensor second = tidy_note_new(KEY(2), HOST, TIDY_U8, SHAPE(20));
    tidy_note_move(DEFAULT_DOMAIN, KEY(2), gpu);
    assert_on(gpu, 2, 2, 120);
    assert_ok(tidy_tensor_move(second, HOST));
    assert_on(HOST, 1, 1, 20);
    cr_assert_eq(tidy_memory().moved_bytes, 40);
}

Test(notes, of_a_failure_explain_it_and_count_nothing)
{
    tidy_note request = sized_note(0, 2048);
    request.device = tidy_device_foreign("gpu");
    tidy_note_failure(&request, TIDY_ERROR_OUT_OF_MEMORY, "CUDA error 2");
    assert_fails(tidy_last_status(), TIDY_ERROR_OUT_OF_MEMORY, "gpu for 2 KiB");
    tidy_note_failure(&request, TIDY_ERROR_OVERSIZE, NULL);
    assert_fails(tidy_last_status(), TIDY_ERROR_OVERSIZE, "gpu for 2 KiB");
    assert_memory(0, 0, 0);
}
