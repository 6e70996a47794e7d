/* The assertions of watch.h, for GoogleTest. Each EXPECT_ has an ASSERT_ twin, and takes <<.
 *
 *     EXPECT_NO_TENSOR_LEAKS(predict(model, input));
 *     EXPECT_NEW_TENSORS(1, output = predict(model, input));
 *     EXPECT_PEAK_BYTES(64 << 20, predict(model, input));
 *     EXPECT_STEADY_STATE(3, 20, train_step(model));
 *     EXPECT_TIDY(tidy_assert_no_leaks(watch.get()));
 *
 * Define TIDY_TEST_FLAGS, before or after this header, to give the first four TIDY_WATCH_ flags. */
#ifndef TIDYSCOPE_GTEST_HPP
#define TIDYSCOPE_GTEST_HPP

#include <gtest/gtest.h>
#include <optional>
#include <tidyscope/tidyscope.hpp>

#ifndef TIDY_TEST_FLAGS
/* What the name means until a macro hides it. */
inline constexpr uint32_t TIDY_TEST_FLAGS = 0;
#endif

namespace tidy
{

/* Fails each test that leaks, judged after its fixture is destroyed. */
class LeakListener : public testing::EmptyTestEventListener
{
  public:
    explicit LeakListener(uint32_t flags) : flags_(flags | TIDY_WATCH_QUIET)
    {
    }

    void OnTestStart(const testing::TestInfo & /*test*/) override
    {
        watch_.emplace(flags_);
    }

    void OnTestEnd(const testing::TestInfo &test) override
    {
        if (watch_ && !test.result()->Skipped() && tidy_assert_no_leaks(watch_->get()) != TIDY_OK)
            ADD_FAILURE_AT(test.file(), test.line()) << tidy_last_error();
        watch_.reset();
    }

  private:
    uint32_t flags_;
    std::optional<Watch> watch_;
};

/* Call it once, in main; or with gtest_main: const bool checked = tidy::check_every_test(); */
inline bool check_every_test(uint32_t flags = 0)
{
    testing::UnitTest::GetInstance()->listeners().Append(new LeakListener(flags));
    return true;
}

namespace detail
{

inline testing::AssertionResult passes(const char * /*expression*/, tidy_status status)
{
    if (status == TIDY_OK) return testing::AssertionSuccess();
    return testing::AssertionFailure() << tidy_last_error();
}

template <typename Body, typename Assertion, typename... Arguments>
tidy_status watched(uint32_t flags, Body body, Assertion assertion, Arguments... arguments)
{
    const Watch watch(flags | TIDY_WATCH_QUIET);
    body();
    return assertion(watch.get(), static_cast<uint64_t>(arguments)...);
}

} // namespace detail
} // namespace tidy

#define TIDY_GTEST_NO_LEAKS(...)                                                                   \
    ::tidy::detail::watched(                                                                       \
        TIDY_TEST_FLAGS, [&] { __VA_ARGS__; }, tidy_assert_no_leaks)
#define TIDY_GTEST_WITH(assertion, figure, ...)                                                    \
    ::tidy::detail::watched(                                                                       \
        TIDY_TEST_FLAGS, [&] { __VA_ARGS__; }, assertion, figure)
#define TIDY_GTEST_STEADY(warmups, repeats, ...)                                                   \
    ::tidy::assert_steady((TIDY_TEST_FLAGS) | TIDY_WATCH_QUIET, warmups, repeats,                  \
                          [&] { __VA_ARGS__; })

#define EXPECT_TIDY(status) EXPECT_PRED_FORMAT1(::tidy::detail::passes, (status))
#define ASSERT_TIDY(status) ASSERT_PRED_FORMAT1(::tidy::detail::passes, (status))

#define EXPECT_NO_TENSOR_LEAKS(...) EXPECT_TIDY(TIDY_GTEST_NO_LEAKS(__VA_ARGS__))
#define ASSERT_NO_TENSOR_LEAKS(...) ASSERT_TIDY(TIDY_GTEST_NO_LEAKS(__VA_ARGS__))
#define EXPECT_NEW_TENSORS(...) EXPECT_TIDY(TIDY_GTEST_WITH(tidy_assert_new_tensors, __VA_ARGS__))
#define ASSERT_NEW_TENSORS(...) ASSERT_TIDY(TIDY_GTEST_WITH(tidy_assert_new_tensors, __VA_ARGS__))
#define EXPECT_PEAK_BYTES(...) EXPECT_TIDY(TIDY_GTEST_WITH(tidy_assert_peak, __VA_ARGS__))
#define ASSERT_PEAK_BYTES(...) ASSERT_TIDY(TIDY_GTEST_WITH(tidy_assert_peak, __VA_ARGS__))
#define EXPECT_STEADY_STATE(...) EXPECT_TIDY(TIDY_GTEST_STEADY(__VA_ARGS__))
#define ASSERT_STEADY_STATE(...) ASSERT_TIDY(TIDY_GTEST_STEADY(__VA_ARGS__))

#endif
