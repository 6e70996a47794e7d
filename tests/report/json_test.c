#include "report/json.h"

#include "sample.h"

TestSuite(json_report, .init = sample_begin, .fini = sample_end);

static json_t *rendered(void)
{
    text page = {0};
    report_json(sample_report(1), (report_style){0}, &page);
    return test_parse_json(test_hold(page.data));
}

Test(json_report, gives_the_fields_of_a_leak)
{
    sample_leak();
    json_t *document = rendered();
    cr_assert_str_eq(test_json_text(document, "format"), "tidyscope-report");
    cr_assert(json_is_true(test_json_at(document, "complete")));
    cr_assert_eq(test_json_integer(document, "totals.created_tensors"), 60);
    json_t *leak = test_only_finding(document, "leak");
    cr_assert_str_eq(test_json_dump(test_json_at(leak, "shape")), "[2048,2048,3]");
    cr_assert_eq(test_json_integer(leak, "bytes_per_step"), 50331648);
    cr_assert_eq(test_json_integer(leak, "tensors_per_step"), 1);
    cr_assert_eq(test_json_integer(leak, "steps_to_oom"), 58);
    cr_assert_str_eq(test_json_text(leak, "blame.file"), "photos.c");
    cr_assert_eq(json_array_size(test_json_at(leak, "stack")), 4);
    cr_assert(json_is_true(test_json_at(leak, "stack.1.inlined")));
    cr_assert_str_eq(test_json_text(leak, "stack.3.offset"), "0x1020");
    for (const char *const *key = WORDS("scope", "seconds_to_oom", "related", "stack.3.function");
         *key; key++)
        cr_assert_null(test_json_at(leak, *key), "%s", *key);
}

Test(json_report, speaks_of_iterations_where_no_step_is_marked)
{
    finding *found = sample_leak();
    found->steps_marked = false;
    found->tensors_per_step = 0.25;
    json_t *leak = test_only_finding(rendered(), "leak");
    cr_assert_eq(test_json_number(leak, "tensors_per_iteration"), 0.25);
    cr_assert_eq(test_json_integer(leak, "iterations_to_oom"), 58);
    cr_assert(!test_json_at(leak, "bytes_per_step") && !test_json_at(leak, "steps_to_oom"));
}

Test(json_report, gives_related_places_and_survives_any_name)
{
    finding *found = sample_finding(TIDY_FINDING_MISUSE, "disposed of twice");
    found->scope = "a\xff\"\n";
    finding_related made = {.role = "created",
                            .place.stack =
                                test_stack(&samples[0].stacks, PROGRAM_FRAME("f", "/f.c", 7))};
    cr_assert(array_push(&found->related, made));
    json_t *misuse = test_only_finding(rendered(), "error");
    cr_assert_str_eq(test_json_text(misuse, "scope"), "a\\xff\"\n");
    cr_assert_str_eq(test_json_text(misuse, "related.0.role"), "created");
    cr_assert_eq(test_json_integer(misuse, "related.0.blame.line"), 7);
    cr_assert(!test_json_at(misuse, "blame") && !test_json_at(misuse, "shape"));
}
