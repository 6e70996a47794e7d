/* Who holds the leaked tensors. */
#include "scenario.h"

/* Each request's arrays go to a manager that is never closed. */
static void static_manager(bool faulty)
{
    tidy_scope_begin("manager");
    for (int i = 0; i < 40; i++) {
        tidy_scope request = faulty ? (tidy_scope){0} : tidy_scope_begin("request");
        (void)TENSOR(tidy_device_host(), 512); /* MANAGED */
        (void)TENSOR(tidy_device_host(), 64);
        (void)TENSOR(tidy_device_host(), 8);
        if (request.id) tidy_scope_end(request, NULL, 0);
        scenario_step();
    }
}

static void static_manager_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "MANAGED");
    assert_text(found, "owner", "manager");
    assert_integer(found, "tensors", 120);
}

SCENARIO(owners, static_manager)

static void wide_scope(bool faulty)
{
    TIDY_SCOPE("transform");
    for (int i = 0; i < 100; i++) {
        tidy_scope inner = faulty ? (tidy_scope){0} : tidy_scope_begin("iteration");
        (void)TENSOR(tidy_device_host(), 512); /* WIDE */
        if (inner.id) tidy_scope_end(inner, NULL, 0);
        scenario_step();
    }
}

static void wide_scope_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "WIDE");
    assert_text(found, "cause", "wide-scope");
    assert_contains(test_json_text(found, "hint"), "inner scope");
}

SCENARIO(owners, wide_scope)

static void out_of_order(bool faulty)
{
    tidy_scope outer = tidy_scope_begin("outer");
    tidy_scope inner = tidy_scope_begin("inner"); /* INNER */
    if (!faulty) tidy_scope_end(inner, NULL, 0);
    tidy_scope_end(outer, NULL, 0); /* BAD CLOSE */
    (void)TENSOR(tidy_device_host(), 4);
    scenario_step();
}

static void out_of_order_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "misuse");
    assert_blames(found, __FILE__, "BAD CLOSE");
    assert_integer(found, "related.0.blame.line", test_marker_line(__FILE__, "INNER"));
}

SCENARIO(owners, out_of_order)

static void escaped_result(bool faulty)
{
    for (int i = 0; i < 30; i++) {
        tidy_scope scope = tidy_scope_begin("predict");
        (void)TENSOR(tidy_device_host(), 100);
        tidy_tensor logits = TENSOR(tidy_device_host(), 10); /* RESULT */
        tidy_scope_end(scope, &logits, 1);
        if (!faulty) tidy_dispose(logits);
        scenario_step();
    }
}

static void escaped_result_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "RESULT");
    assert_text(found, "cause", "escaped");
    assert_says(found, "the result of scope predict");
}

SCENARIO(owners, escaped_result)

static void kept_state(bool faulty)
{
    tidy_tensor state = {0};
    for (int i = 0; i < 30; i++) {
        TIDY_SCOPE("update");
        (void)TENSOR(tidy_device_host(), 100);
        if (!faulty && state.id) tidy_dispose(state);
        state = TENSOR(tidy_device_host(), 10); /* STATE */
        tidy_keep(state);
        scenario_step();
    }
}

static void kept_state_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "STATE");
    assert_text(found, "cause", "kept");
}

SCENARIO(owners, kept_state)

static void pinning_view(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    for (int i = 0; i < 30; i++) {
        tidy_tensor hidden = BYTES(gpu, 4 * MIB);
        tidy_tensor first_row = tidy_tensor_view(hidden, 1, (int64_t[]){16}); /* SLICE */
        tidy_dispose(hidden);
        if (!faulty) tidy_dispose(first_row);
        scenario_step();
    }
}

static void pinning_view_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "SLICE");
    assert_text(found, "cause", "pinned-by-view");
    assert_integer(found, "bytes", 120 * MIB);
}

SCENARIO(owners, pinning_view)

static void numbered_scopes(bool faulty)
{
    for (int i = 0; i < 300; i++) {
        tidy_scope scope = tidy_scope_begin(test_format("request-%d", i));
        tidy_tensor reply = TENSOR(tidy_device_host(), 10); /* NUMBERED */
        tidy_scope_end(scope, &reply, faulty);
        scenario_step();
    }
}

static void numbered_scopes_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "NUMBERED");
    assert_integer(found, "tensors", 300);
}

SCENARIO(owners, numbered_scopes)

#define TEN_TIMES(statement)                                                                       \
    statement statement statement statement statement statement statement statement statement      \
        statement
#define ONE_ITERATION                                                                              \
    tensor = TENSOR(tidy_device_host(), 10);                                                       \
    scenario_work(tidy_device_host());                                                             \
    if (!faulty) tidy_dispose(tensor);                                                             \
    scenario_step();

/* As a compiler might: thirty call sites, all on one line, that leak one tensor each. */
/* NOLINTNEXTLINE(readability-function-size) */
static void unrolled_loop(bool faulty)
{
    tidy_tensor tensor;
    TEN_TIMES(ONE_ITERATION ONE_ITERATION ONE_ITERATION) /* UNROLLED */
}

static void unrolled_loop_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "leak");
    assert_blames(found, __FILE__, "UNROLLED");
    assert_integer(found, "tensors", 30);
}

SCENARIO(owners, unrolled_loop)

/* Loading is nine tenths of all that this program does. */
static void large_model_short_run(bool faulty)
{
    for (int i = 0; i < 500; i++) (void)TENSOR(tidy_device_host(), 64);
    for (int i = 0; i < 25; i++) {
        scenario_work(tidy_device_host());
        for (int at = 0; faulty && at < 2; at++)
            (void)TENSOR(tidy_device_host(), 4); /* AFTER LOADING */
        scenario_step();
    }
}

static void large_model_short_run_verdict(const json_t *report)
{
    assert_blames(scenario_only(report, "leak"), __FILE__, "AFTER LOADING");
}

SCENARIO(owners, large_model_short_run)

Test(owners, gives_two_mistakes_two_findings_and_the_larger_first)
{
    scenario_begin(true);
    for (int i = 0; i < 30; i++) {
        (void)TENSOR(tidy_device_host(), 10); /* SMALLER */
        (void)TENSOR(tidy_device_host(), 99); /* LARGER */
        scenario_step();
    }
    json_t *report = scenario_report();
    cr_assert_eq(test_count_findings(report, NULL), 2);
    assert_blames(test_finding(report, "leak", 0), __FILE__, "LARGER");
    assert_blames(test_finding(report, "leak", 1), __FILE__, "SMALLER");
    assert_integer(test_finding(report, "leak", 0), "bytes_per_step", 396);
}

Test(owners, counts_what_is_neither_kept_nor_rising_as_unreleased)
{
    scenario_begin(true);
    for (int i = 0; i < 50; i++) (void)TENSOR(tidy_device_host(), 10); /* WEIGHTS */
    for (int i = 0; i < 50; i++) tidy_keep(TENSOR(tidy_device_host(), 10));
    for (int i = 0; i < 30; i++) {
        scenario_work(tidy_device_host());
        scenario_step();
    }
    json_t *found = test_only_finding(scenario_report(), NULL);
    assert_text(found, "kind", "unreleased");
    assert_blames(found, __FILE__, "WEIGHTS");
    assert_integer(found, "bytes", 2000);
}
