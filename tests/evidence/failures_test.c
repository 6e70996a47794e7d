#include "evidence/helpers.h"

EngineSuite(failures);

Test(failures, of_a_full_device_leave_a_snapshot_and_name_who_holds_it)
{
    tidy_device gpu = tidy_device_simulated("gpu", 100, 0);
    bytes_on(gpu, 90); /* HOLDER */
    bytes_on(gpu, 20);
    assert_fails(tidy_last_status(), TIDY_ERROR_OUT_OF_MEMORY, PLACE_OF("HOLDER"));
    json_t *found = test_only_finding(report_now(), "out-of-memory");
    assert_text(found, "cause", "working-set");
    assert_text(found, "request.limit", "capacity");
    assert_json(found, "request.used_bytes", "90");
    assert_blames_here(related_place(found, "holder"), "HOLDER");
    json_t *snapshot = test_parse_json(test_read_file(test_json_text(found, "request.snapshot")));
    assert_json(snapshot, "tensors.0.bytes", "90");
}

Test(failures, of_a_scopes_budget_name_the_scope)
{
    TIDY_SCOPE("server");
    assert_ok(tidy_scope_set_budget(tidy_scope_begin("request"), 0, 1));
    new_bytes(1);
    assert_refused(new_bytes(1), TIDY_ERROR_OUT_OF_MEMORY, "server/request");
    json_t *found = test_only_finding(report_now(), "out-of-memory");
    assert_text(found, "request.limit", "scope-budget-tensors");
    assert_text(found, "request.limit_scope", "server/request");
}

Test(failures, of_an_engine_get_the_same_post_mortem)
{
    tidy_note note = sized_note(0, 1000);
    note.device = tidy_device_foreign("cuda:0");
    tidy_limits limits = {.size = sizeof limits, .capacity_bytes = 50000};
    assert_ok(tidy_device_set_limits(note.device, &limits));
    for (uintptr_t key = 1; key <= 50; key++) {
        note.key = KEY(key);
        tidy_note_add(&note); /* LEAK */
        tidy_step();
    }
    tidy_note_failure(&note, TIDY_ERROR_OUT_OF_MEMORY, "shader failed to compile");
    assert_fails(tidy_last_status(), TIDY_ERROR_OUT_OF_MEMORY, PLACE_OF("LEAK"));
    json_t *found = test_only_finding(report_now(), "out-of-memory");
    assert_text(found, "cause", "leak");
    assert_contains(test_json_dump(found), "shader failed to compile");
}

Test(failures, of_a_dry_run_are_findings_for_each_line)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 100);
    assert_ok(tidy_dry_run_begin());
    bytes_on(gpu, 101); /* DRY */
    bytes_on(gpu, 100);
    bytes_on(gpu, 102);
    assert_fails(tidy_dry_run_end(NULL), TIDY_ERROR_OVERSIZE, PLACE_OF("DRY"));
    cr_assert_eq(test_count_findings(report_now(), "oversize"), 2);
}

Test(failures, of_a_note_make_the_report_incomplete)
{
    tidy_note_new(KEY(1), HOST, TIDY_U8, SHAPE(1));
    assert_json(report_now(), "complete", "true");
    tidy_note_new(KEY(2), HOST, TIDY_U8, SHAPE(-1));
    assert_json(report_now(), "complete", "false");
}
