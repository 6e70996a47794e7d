#include "evidence/helpers.h"

EngineSuite(stacks);

static bool take_first(const tidy_frame *frame, void *out_place)
{
    *(const char **)out_place = test_format("%s:%u", frame->file, frame->line);
    return false;
}

static const char *innermost(tidy_stack stack)
{
    const char *place = "";
    assert_ok(tidy_stack_each(stack, take_first, (void *)&place));
    return place;
}

static const char *made_at(tidy_tensor tensor)
{
    return innermost(describe(tensor).stack);
}

Test(stacks, start_at_the_caller_of_every_constructor)
{
    tidy_note note = sized_note(1, 8);
    tidy_tensor base = new_bytes(8);                                                 /* NEW */
    tidy_tensor view = view_bytes(base, 1);                                          /* VIEW */
    tidy_tensor variable = tidy_variable_new(base, NULL);                            /* VARIABLE */
    tidy_tensor adopted = tidy_tensor_adopt("", NULL, NULL, HOST, TIDY_U8, 0, NULL); /* ADOPT */
    tidy_tensor noted = tidy_note_new(KEY(2), HOST, TIDY_U8, 0, NULL);               /* NOTE */
    tidy_tensor added = tidy_note_add(&note);                                        /* ADD */
    assert_contains(made_at(base), PLACE_OF("NEW"));
    assert_contains(made_at(view), PLACE_OF("VIEW"));
    assert_contains(made_at(variable), PLACE_OF("VARIABLE"));
    assert_contains(made_at(adopted), PLACE_OF("ADOPT"));
    assert_contains(made_at(noted), PLACE_OF("NOTE"));
    assert_contains(made_at(added), PLACE_OF("ADD"));
}

Test(stacks, may_be_captured_earlier_or_come_from_another_language)
{
    tidy_note note = sized_note(1, 8);
    note.stack = tidy_stack_capture(); /* EARLIER */
    assert_contains(made_at(tidy_note_add(&note)), PLACE_OF("EARLIER"));

    const tidy_frame frames[] = {{sizeof(tidy_frame), "zeros", "engine.js", 9, 1, true},
                                 {sizeof(tidy_frame), "train", "app.js", 41, 5, false}};
    note.stack = tidy_stack_new(frames, 2);
    cr_assert_eq(tidy_stack_new(frames, 2).id, note.stack.id);
    for (uintptr_t key = 1; key <= 100; key++) {
        note.key = KEY(key);
        assert_made(tidy_note_add(&note));
        tidy_step();
    }
    json_t *found = test_only_finding(report_now(), "leak");
    assert_text(found, "stack.0.file", "engine.js");
    assert_text(found, "blame.file", "app.js");
    assert_json(found, "blame.line", "41");
    assert_refused(tidy_stack_new(NULL, 1), TIDY_ERROR_ARGUMENT, "at least one frame");
}

Test(stacks, name_the_worst_line_in_a_leak_check)
{
    tidy_checkpoint start = tidy_checkpoint_take();
    new_bytes(100);
    for (volatile int i = 0; i < 3; i++) new_bytes(1); /* WORST */
    assert_fails(tidy_check_leaks(start), TIDY_ERROR_LEAK, "3 of them like uint8[1]");
    assert_contains(tidy_last_error(), PLACE_OF("WORST"));
}

static tidy_tensor softmax(bool forgets)
{
    tidy_kernel kernel = tidy_kernel_begin("Softmax");
    tidy_tensor sums = new_bytes(7); /* TEMPORARY */
    tidy_tensor output = new_bytes(100);
    if (!forgets) tidy_dispose(sums);
    assert_fails(tidy_kernel_end(kernel, &output, 1), forgets ? TIDY_ERROR_LEAK : TIDY_OK,
                 PLACE_OF("TEMPORARY"));
    return output;
}

Test(stacks, blame_a_kernels_leak_inside_the_kernel_and_once)
{
    for (int i = 0; i < 30; i++) tidy_dispose(softmax(false));
    cr_assert_eq(test_count_findings(report_now(), NULL), 0);
    for (int i = 0; i < 30; i++) tidy_dispose(softmax(true));
    json_t *found = test_only_finding(report_now(), "error");
    assert_text(found, "kind", "kernel-leak");
    assert_text(found, "kernel", "Softmax");
    assert_json(found, "bytes", "210");
    assert_blames_here(found, "TEMPORARY");
}

Test(stacks, of_a_view_get_the_bytes_once_its_base_is_gone)
{
    for (int i = 0; i < 50; i++) {
        tidy_tensor base = new_bytes(1000);
        view_bytes(base, 1); /* PINS */
        tidy_dispose(base);
        tidy_step();
    }
    json_t *found = test_only_finding(report_now(), "leak");
    assert_blames_here(found, "PINS");
    assert_json(found, "bytes", "50000");
}
