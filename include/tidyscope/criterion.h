/* The assertions of watch.h, for Criterion. Each cr_expect_ has a cr_assert_ twin.
 *
 *     TidyTest(model, predicts) { ... }
 *     cr_expect_no_tensor_leaks(predict(model, input));
 *     cr_expect_new_tensors(1, output = predict(model, input));
 *     cr_expect_peak_bytes(64 << 20, predict(model, input));
 *     cr_expect_steady_state(3, 20, train_step, model);
 *     cr_expect_tidy(tidy_assert_no_leaks(watch));
 *
 * Never check for leaks in a .fini function: Criterion lets a test pass whatever fails there.
 *
 * Define TIDY_TEST_FLAGS, before or after this header, to give all but the last TIDY_WATCH_ flags.
 */
#ifndef TIDYSCOPE_CRITERION_H
#define TIDYSCOPE_CRITERION_H

#include <criterion/criterion.h>
#include <tidyscope/tidyscope.h>

#ifndef TIDY_TEST_FLAGS
/* What the name means until a macro hides it. */
enum { TIDY_TEST_FLAGS = 0 };
#endif

#define TIDY_CRITERION_FLAGS ((uint32_t)(TIDY_TEST_FLAGS) | TIDY_WATCH_QUIET)

/* As Test, but it fails if its body leaks. What .init makes is not counted, and .fini comes too
 * late to free what the body made. */
#define TidyTest(...) TIDY_CRITERION_TEST(TIDY_CRITERION_BODY(__VA_ARGS__, 0), __VA_ARGS__)
#define TIDY_CRITERION_BODY(suite, name, ...) suite##_##name##_tidy_body
#define TIDY_CRITERION_TEST(body, ...)                                                             \
    static void body(void);                                                                        \
    Test(__VA_ARGS__)                                                                              \
    {                                                                                              \
        cr_expect_no_tensor_leaks(body());                                                         \
    }                                                                                              \
    static void body(void)

#define TIDY_CRITERION_JUDGE(judge, status)                                                        \
    do {                                                                                           \
        const bool tidy_passed_ = (status) == TIDY_OK;                                             \
        judge(tidy_passed_, "%s", tidy_last_error());                                              \
    } while (0)

#define TIDY_CRITERION_WATCH(judge, assertion, ...)                                                \
    do {                                                                                           \
        tidy_watch *const tidy_watch_ = tidy_watch_begin(TIDY_CRITERION_FLAGS);                    \
        __VA_ARGS__;                                                                               \
        const tidy_status tidy_status_ = assertion;                                                \
        tidy_watch_dispose(tidy_watch_);                                                           \
        TIDY_CRITERION_JUDGE(judge, tidy_status_);                                                 \
    } while (0)

#define cr_expect_tidy(status) TIDY_CRITERION_JUDGE(cr_expect, status)
#define cr_assert_tidy(status) TIDY_CRITERION_JUDGE(cr_assert, status)

#define cr_expect_no_tensor_leaks(...)                                                             \
    TIDY_CRITERION_WATCH(cr_expect, tidy_assert_no_leaks(tidy_watch_), __VA_ARGS__)
#define cr_assert_no_tensor_leaks(...)                                                             \
    TIDY_CRITERION_WATCH(cr_assert, tidy_assert_no_leaks(tidy_watch_), __VA_ARGS__)

#define cr_expect_new_tensors(count, ...)                                                          \
    TIDY_CRITERION_WATCH(cr_expect, tidy_assert_new_tensors(tidy_watch_, count), __VA_ARGS__)
#define cr_assert_new_tensors(count, ...)                                                          \
    TIDY_CRITERION_WATCH(cr_assert, tidy_assert_new_tensors(tidy_watch_, count), __VA_ARGS__)

#define cr_expect_peak_bytes(max_bytes, ...)                                                       \
    TIDY_CRITERION_WATCH(cr_expect, tidy_assert_peak(tidy_watch_, max_bytes), __VA_ARGS__)
#define cr_assert_peak_bytes(max_bytes, ...)                                                       \
    TIDY_CRITERION_WATCH(cr_assert, tidy_assert_peak(tidy_watch_, max_bytes), __VA_ARGS__)

#define cr_expect_steady_state(warmups, repeats, body, context)                                    \
    cr_expect_tidy(tidy_assert_steady(TIDY_CRITERION_FLAGS, warmups, repeats, body, context))
#define cr_assert_steady_state(warmups, repeats, body, context)                                    \
    cr_assert_tidy(tidy_assert_steady(TIDY_CRITERION_FLAGS, warmups, repeats, body, context))

#endif
