/* Built against the full library and the release one. */
#include <pthread.h>
#include <tidyscope/tidyscope.h>

#include "support/support.h"

static const int64_t kib[] = {256};

#define NEW() tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, kib)

static tidy_watch *begin(uint32_t flags)
{
    return test_hold(tidy_watch_begin(flags | TIDY_WATCH_QUIET));
}

static void assert_names(const char *marker)
{
#ifdef TIDY_RELEASE
    (void)marker;
    assert_lacks(tidy_last_error(), "watch_test.c");
#else
    assert_contains(
        tidy_last_error(),
        test_format("watch_test.c:%d in ",
                    test_marker_line(TEST_SOURCE_ROOT "/tests/watch/watch_test.c", marker)));
#endif
}

Test(no_leaks, counts_what_is_new_live_and_not_kept)
{
    NEW();
    tidy_watch *watch = begin(0);
    tidy_keep(NEW());
    tidy_dispose(NEW());
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_OK);
    tidy_tensor leaked = NEW();                                             /* OWNED */
    tidy_note_new(&leaked, tidy_device_foreign("engine"), TIDY_U8, 1, kib); /* NOTED */
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_ERROR_LEAK);
    assert_contains(tidy_last_error(), "2 tensors (1.2");
    assert_names("OWNED");
    assert_names("NOTED");
    tidy_dispose(leaked);
    tidy_note_dispose(&leaked);
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_OK);
}

Test(no_leaks, is_not_fooled_by_a_disposal_of_something_older)
{
    tidy_tensor older = NEW();
    tidy_watch *watch = begin(0);
    tidy_dispose(older);
    NEW();
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_ERROR_LEAK);
}

Test(new_tensors, is_exact_and_counts_kept_ones)
{
    tidy_watch *watch = begin(0);
    tidy_keep(NEW()); /* KEPT */
    NEW();
    cr_assert_eq(tidy_assert_new_tensors(watch, 2), TIDY_OK);
    cr_assert_eq(tidy_assert_new_tensors(watch, 3), TIDY_ERROR_UNMET);
    cr_assert_eq(tidy_assert_new_tensors(watch, 1), TIDY_ERROR_LEAK);
    assert_contains(tidy_last_error(), "expected 1 new, but found 2 tensors (2 KiB)");
    assert_names("KEPT");
}

Test(peak, sees_temporaries_and_leaves_out_what_came_before)
{
    for (uint32_t flags = 0; flags <= TIDY_WATCH_TASK; flags++) {
        tidy_dispose(tidy_tensor_new(tidy_device_host(), TIDY_U8, 1, (int64_t[]){1 << 20}));
        NEW();
        tidy_watch *watch = begin(flags);
        {
            TIDY_SCOPE("temporaries");
            NEW();
            NEW(); /* PEAK */
        }
        tidy_dispose(NEW());
        cr_assert_eq(tidy_assert_peak(watch, 2048), TIDY_OK);
        cr_assert_eq(tidy_assert_peak(watch, 2047), TIDY_ERROR_UNMET);
        assert_contains(tidy_last_error(), "the peak of 2 KiB is 1 B over");
        assert_names("PEAK");
    }
}

Test(peak, counts_bytes_that_are_noted_late)
{
    tidy_watch *watch = begin(TIDY_WATCH_TASK);
    tidy_note note = TIDY_NOTE_INIT;
    note.key = &note;
    note.rank = -1;
    tidy_note_add(&note);
    note.bytes = 4096;
    tidy_note_update(&note);
    tidy_note_dispose(&note);
    tidy_dispose(NEW());
    cr_assert_eq(tidy_assert_peak(watch, 4096), TIDY_OK);
    cr_assert_eq(tidy_assert_peak(watch, 4095), TIDY_ERROR_UNMET);
}

Test(watch, leaves_budgets_alone_in_whatever_order_they_end)
{
    tidy_watch *outer = tidy_watch_begin(TIDY_WATCH_TASK | TIDY_WATCH_QUIET);
    tidy_scope scope = tidy_scope_begin("limited");
    tidy_scope_set_budget(scope, 1024, 0);
    tidy_watch *inner = begin(TIDY_WATCH_TASK);
    tidy_scope_set_budget(scope, 2048, 0);
    tidy_watch_dispose(outer);
    cr_assert(NEW().id && NEW().id);
    cr_assert_not(NEW().id);
    cr_assert_eq(tidy_assert_peak(inner, 2048), TIDY_OK);
    tidy_scope_end(scope, NULL, 0);
    cr_assert(NEW().id && NEW().id && NEW().id);
    cr_assert_eq(tidy_assert_peak(inner, 2048), TIDY_ERROR_ORDER);
}

typedef struct model {
    enum { CLEAN, LEAKS, KEEPS, GROWS } fault;
    int64_t calls;
    tidy_tensor state;
} model;

static void train(void *context)
{
    model *self = context;
    if (self->calls++ < 2) tidy_keep(NEW());
    if (self->state.id) tidy_dispose(self->state);
    int64_t rows = self->fault == GROWS ? self->calls : 1;
    self->state = tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, &rows); /* STATE */
    tidy_tensor loss = NEW();                                              /* LOSS */
    if (self->fault == KEEPS) tidy_keep(loss);
    else if (self->fault != LEAKS) tidy_dispose(loss);
}

static tidy_status steady(uint32_t flags, uint32_t warmups, model *trained)
{
    return tidy_assert_steady(flags | TIDY_WATCH_QUIET, warmups, 10, train, trained);
}

Test(steady, excuses_the_warm_up_and_nothing_after_it)
{
    model clean = {.fault = CLEAN};
    cr_assert_eq(steady(0, 2, &clean), TIDY_OK);
    cr_assert_eq(clean.calls, 12);
    cr_assert_eq(steady(0, 1, &(model){.fault = CLEAN}), TIDY_ERROR_LEAK);
    cr_assert_eq(steady(0, 2, &(model){.fault = LEAKS}), TIDY_ERROR_LEAK);
    assert_names("LOSS");
    cr_assert_eq(steady(0, 2, &(model){.fault = KEEPS}), TIDY_ERROR_LEAK);
    assert_contains(tidy_last_error(), "10 repeats added 10 tensors (10 KiB)");
    assert_names("LOSS");
    cr_assert_eq(steady(0, 2, &(model){.fault = GROWS}), TIDY_ERROR_LEAK);
    assert_contains(tidy_last_error(), "10 repeats added 40 B");
    assert_names("STATE");
}

static void *leak_one(void *unused)
{
    NEW();
    return unused;
}

static void leak_on_another_thread(void *unused)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, leak_one, unused), 0);
    pthread_join(thread, NULL);
}

Test(task, is_not_disturbed_by_others)
{
    tidy_watch *all = begin(0);
    tidy_watch *own = begin(TIDY_WATCH_TASK);
    leak_on_another_thread(NULL);
    tidy_task previous = tidy_task_switch(tidy_task_new("other"));
    NEW();
    tidy_task_switch(previous);
    cr_assert_eq(tidy_assert_new_tensors(all, 2), TIDY_OK);
    cr_assert_eq(tidy_assert_peak(all, 2047), TIDY_ERROR_UNMET);
    cr_assert_eq(tidy_assert_no_leaks(own), TIDY_OK);
    cr_assert_eq(tidy_assert_peak(own, 0), TIDY_OK);
    NEW();
    cr_assert_eq(tidy_assert_no_leaks(own), TIDY_ERROR_LEAK);

    uint32_t flags = TIDY_WATCH_QUIET;
    cr_assert_eq(tidy_assert_steady(flags, 1, 2, leak_on_another_thread, NULL), TIDY_ERROR_LEAK);
    cr_assert_eq(tidy_assert_steady(flags | TIDY_WATCH_TASK, 1, 2, leak_on_another_thread, NULL),
                 TIDY_OK);
    cr_assert_eq(steady(TIDY_WATCH_TASK, 2, &(model){.fault = LEAKS}), TIDY_ERROR_LEAK);
}

Test(task, may_end_before_its_watch)
{
    tidy_task other = tidy_task_new("other");
    tidy_task_switch(other);
    tidy_watch *watch = tidy_watch_begin(TIDY_WATCH_TASK | TIDY_WATCH_QUIET);
    NEW();
    tidy_task_dispose(other);
    tidy_task_switch(tidy_task_new("its successor"));
    NEW();
    cr_assert_eq(tidy_assert_new_tensors(watch, 1), TIDY_OK);
    cr_assert_eq(tidy_assert_peak(watch, 1024), TIDY_OK);
    tidy_watch_dispose(watch);
}

Test(evidence, that_is_missing_never_passes)
{
    cr_assert_null(tidy_watch_begin(64));
    cr_assert_eq(tidy_assert_no_leaks(NULL), TIDY_ERROR_ARGUMENT);
    cr_assert_eq(tidy_assert_peak(NULL, 1), TIDY_ERROR_ARGUMENT);
    cr_assert_eq(tidy_assert_steady(TIDY_WATCH_QUIET, 1, 0, train, NULL), TIDY_ERROR_ARGUMENT);
    tidy_watch *watch = begin(0);
    tidy_note_new(&watch, tidy_device_host(), TIDY_F32, 1, (int64_t[]){-1});
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_ERROR_INCOMPLETE);
    cr_assert_eq(tidy_assert_peak(watch, 1), TIDY_ERROR_INCOMPLETE);
}

Test(evidence, of_a_probe_is_required_on_request)
{
    tidy_watch *watch = begin(TIDY_WATCH_PROBED);
#ifdef TIDY_RELEASE
    tidy_probe_report("engine", TIDY_COVERAGE_FULL, "1.0");
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_ERROR_UNSUPPORTED);
    assert_contains(tidy_last_error(), "release library");
    cr_assert_eq(steady(TIDY_WATCH_PROBED, 2, &(model){.fault = CLEAN}), TIDY_ERROR_UNSUPPORTED);
#else
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_ERROR_INCOMPLETE);
    assert_contains(tidy_last_error(), "no probe has attached");
    tidy_probe_report("engine", TIDY_COVERAGE_FULL, "1.0");
    cr_assert_eq(tidy_assert_no_leaks(watch), TIDY_OK);
    tidy_probe_report("engine", TIDY_COVERAGE_PARTIAL, "it uses the C++ API");
    cr_assert_eq(tidy_assert_no_leaks(begin(0)), TIDY_ERROR_INCOMPLETE);
    assert_contains(tidy_last_error(), "the engine probe misses tensors: it uses the C++ API");
#endif
}
