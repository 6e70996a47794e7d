#include "engine/helpers.h"

EngineSuite(checkpoints);

Test(checkpoints, count_what_is_made_since_live_and_not_kept)
{
    tidy_tensor earlier = new_bytes(1000);
    tidy_checkpoint start = tidy_checkpoint_take();
    assert_ok(tidy_keep(new_bytes(100)));
    assert_ok(tidy_check_leaks(start));
    tidy_tensor leaked = new_bytes(8);
    assert_ok(tidy_dispose(earlier));
    assert_fails(tidy_check_leaks(start), TIDY_ERROR_LEAK, "1 tensor (8 B) leaked");
    assert_ok(tidy_check_leaks(tidy_checkpoint_take()));
    assert_ok(tidy_dispose(leaked));
    assert_ok(tidy_check_leaks(start));
}

static void *make_one(void *unused)
{
    new_bytes(8);
    return unused;
}

Test(checkpoints, see_views_notes_and_other_threads)
{
    tidy_tensor earlier = new_bytes(1000);
    on_thread(make_one, NULL);
    tidy_checkpoint start = tidy_checkpoint_take();
    view_bytes(earlier, 1);
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(2));
    on_thread(make_one, NULL);
    assert_fails(tidy_check_leaks(start), TIDY_ERROR_LEAK, "3 tensors (10 B)");
}

Test(checkpoints, are_incomplete_only_if_a_note_was_lost_since)
{
    tidy_checkpoint before = tidy_checkpoint_take();
    assert_refused(tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(-1)), TIDY_ERROR_ARGUMENT,
                   "negative");
    tidy_checkpoint after = tidy_checkpoint_take();
    assert_fails(tidy_check_leaks(before), TIDY_ERROR_INCOMPLETE, "cannot be ruled out");
    assert_ok(tidy_check_leaks(after));
    tidy_note_add(NULL);
    assert_fails(tidy_check_leaks(after), TIDY_ERROR_INCOMPLETE, "cannot be ruled out");
}

Test(checkpoints, must_have_been_taken)
{
    assert_fails(tidy_check_leaks((tidy_checkpoint){0}), TIDY_ERROR_STALE, "tidy_checkpoint_take");
    assert_fails(tidy_check_leaks((tidy_checkpoint){99}), TIDY_ERROR_STALE, "tidy_checkpoint_take");
}
