#include "evidence/helpers.h"

EngineSuite(misuse);

static json_t *only_misuse(const char *part)
{
    json_t *found = test_only_finding(report_now(), "misuse");
    assert_contains(test_json_text(found, "message"), part);
    return found;
}

Test(misuse, of_a_double_dispose_has_both_stacks_though_the_slot_was_reused)
{
    tidy_tensor tensor = new_bytes(8); /* MADE */
    tidy_dispose(tensor);              /* FIRST */
    for (int i = 0; i < 100; i++) tidy_dispose(new_bytes(8));
    for (int i = 0; i < 5; i++) tidy_dispose(tensor); /* AGAIN */
    json_t *found = only_misuse("double dispose");
    assert_blames_here(found, "AGAIN");
    assert_blames_here(related_place(found, "created"), "MADE");
    assert_blames_here(related_place(found, "disposed"), "FIRST");
    cr_assert_eq(test_json_integer(found, "occurrences"), 5);
}

Test(misuse, after_a_scope_names_the_end_of_that_scope)
{
    tidy_scope scope = tidy_scope_begin("work");
    tidy_tensor tensor = new_bytes(8); /* SCOPED */
    tidy_scope_end(scope, NULL, 0);    /* SWEPT */
    tidy_tensor_data(tensor);          /* USED */
    json_t *found = only_misuse("use after dispose: tidy_tensor_data");
    assert_blames_here(found, "USED");
    assert_blames_here(related_place(found, "created"), "SCOPED");
    assert_blames_here(related_place(found, "disposed"), "SWEPT");
}

Test(misuse, long_after_the_disposal_still_has_the_creation)
{
    tidy_tensor tensor = new_bytes(8); /* LONG_AGO */
    tidy_dispose(tensor);
    for (int i = 0; i < 5000; i++) tidy_dispose(new_bytes(8));
    tidy_keep(tensor);
    json_t *found = only_misuse("tidy_keep");
    assert_blames_here(related_place(found, "created"), "LONG_AGO");
    cr_assert_eq(json_array_size(test_json_at(found, "related")), 1);
}

Test(misuse, of_order_names_both_scopes_and_where_the_inner_began)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope_begin("inner");      /* INNER */
    tidy_scope_end(outer, NULL, 0); /* EARLY */
    json_t *found = only_misuse("scope 'outer' was ended out of order: scope 'outer/inner'");
    assert_blames_here(found, "EARLY");
    assert_blames_here(related_place(found, "began"), "INNER");
}

Test(misuse, of_a_kernel_outside_any_scope_says_where_it_began)
{
    tidy_kernel outer = tidy_kernel_begin("Outer");
    tidy_kernel_begin("Inner"); /* KERNEL */
    tidy_kernel_end(outer, NULL, 0);
    assert_blames_here(related_place(only_misuse("kernel 'Inner'"), "began"), "KERNEL");
}

Test(misuse, by_another_task_names_both_tasks)
{
    tidy_task_switch(tidy_task_new("a"));
    tidy_scope scope = tidy_scope_begin("request"); /* OF_A */
    tidy_task_switch(tidy_task_new("b"));
    tidy_scope_end(scope, NULL, 0); /* BY_B */
    json_t *found = only_misuse("scope 'request' belongs to task 'a', and task 'b' tried");
    assert_blames_here(found, "BY_B");
    assert_blames_here(related_place(found, "began"), "OF_A");
}

static void *leave_a_scope_open(void *unused)
{
    tidy_scope_begin("forgotten"); /* FORGOTTEN */
    new_bytes(8);
    return unused;
}

Test(misuse, of_a_thread_blames_the_scope_that_it_left_open)
{
    on_thread(leave_a_scope_open, NULL);
    assert_blames_here(only_misuse("a thread ended with scope 'forgotten'"), "FORGOTTEN");
    assert_json(snapshot_now(), "tensors.0.owner", "null");
}

Test(misuse, that_a_probe_reports_has_its_words_and_its_tensor)
{
    tidy_tensor tensor = tidy_note_new(KEY(1), HOST, TIDY_F32, SHAPE(2));  /* NOTED */
    tidy_probe_misuse(tensor, (tidy_stack){0}, "freed by hand", "do not"); /* PROBED */
    json_t *found = only_misuse("freed by hand");
    assert_text(found, "hint", "do not");
    assert_blames_here(found, "PROBED");
    assert_blames_here(related_place(found, "created"), "NOTED");
}

Test(misuse, is_not_a_question_a_null_handle_or_an_unknown_key)
{
    tidy_tensor tensor = new_bytes(8);
    assert_ok(tidy_dispose(tensor));
    assert_dead(tensor);
    tidy_dispose(new_bytes(-1));
    tidy_scope_end((tidy_scope){0}, NULL, 0);
    tidy_note_dispose(KEY(1));
    cr_assert_eq(test_count_findings(report_now(), NULL), 0);
}
