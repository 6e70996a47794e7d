/* Linked with the full library and the release one. */
#include <tidyscope/gtest.hpp>

namespace
{

const bool checked = tidy::check_every_test();

tidy_tensor plain()
{
    return tidy_tensor_new(tidy_device_host(), TIDY_F32, 0, nullptr);
}

tidy::Tensor softmax(const tidy::Tensor &logits, bool fails)
{
    tidy::Scope scope("softmax");
    tidy::Kernel kernel("Softmax");
    const tidy::Tensor sums(TIDY_F32, {2});
    tidy::Tensor result(TIDY_F32, logits.shape());
    kernel.output(result);
    if (fails) throw std::domain_error("not a number");
    return result;
}

TEST(Tensor, OutlivesItsScopeAndEndsWithItsObject)
{
    tidy::Tensor result = softmax(tidy::Tensor(TIDY_F32, {2, 3}), false);
    EXPECT_EQ(tidy_memory().tensors, 1U);
    EXPECT_EQ(result.shape(), (std::vector<int64_t>{2, 3}));
    result.data<float>()[5] = 7;
    const tidy::Tensor flat = result.view({6});
    std::swap(result, result);
    EXPECT_TRUE(tidy_tensor_alive(result.get()));
    result = tidy::Tensor();
    EXPECT_EQ(tidy_memory().tensors, 1U);
    EXPECT_EQ(tidy_memory().bytes, 24U);
    EXPECT_EQ(flat.data<float>()[5], 7);
}

TEST(Tensor, IsNotHiddenFromLeakChecks)
{
    const tidy::Watch watch(TIDY_WATCH_QUIET);
    const tidy::Tensor held(TIDY_F32, {});
    EXPECT_EQ(tidy_assert_no_leaks(watch.get()), TIDY_ERROR_LEAK);
    held.keep();
    EXPECT_TIDY(tidy_assert_no_leaks(watch.get()));
}

TEST(Tensor, ThrowsWhatTheLibrarySays)
{
    try {
        const tidy::Tensor wrong(TIDY_F32, {2, -1});
        FAIL();
    } catch (const tidy::Error &error) {
        EXPECT_EQ(error.status(), TIDY_ERROR_ARGUMENT);
        EXPECT_STREQ(error.what(), tidy_last_error());
    }
}

TEST(Exceptions, LeaveNothingLiveOrOpen)
{
    const tidy_scope outer = tidy_scope_begin("outer");
    EXPECT_THROW(softmax(tidy::Tensor(TIDY_F32, {2, 3}), true), std::domain_error);
    try {
        const tidy::Scope scope("calls C");
        const tidy::Label label("label");
        plain();
        tidy_scope_begin("left open by C code");
        plain();
        throw std::domain_error("from a callback");
    } catch (const std::domain_error &) {
        EXPECT_EQ(tidy_memory().tensors, 0U);
    }
    EXPECT_TIDY(tidy_scope_end(outer, nullptr, 0));
}

TEST(Exceptions, PassThroughASteadyStateAssertion)
{
    int calls = 0;
    auto body = [&] { softmax(tidy::Tensor(TIDY_F32, {1}), ++calls == 3); };
    EXPECT_THROW(tidy::assert_steady(0, 1, 5, body), std::domain_error);
    EXPECT_EQ(calls, 3);
}

TEST(Kernel, IsChecked)
{
    const tidy::Scope scope;
    {
        tidy::Kernel kernel("Leaky");
        kernel.output(plain());
        plain();
    }
    EXPECT_EQ(tidy_last_status(), TIDY_ERROR_LEAK);
    EXPECT_NE(std::string(tidy_last_error()).find("Leaky"), std::string::npos);
}

TEST(Task, HasScopesOfItsOwn)
{
    const tidy::Task task("request");
    const tidy_task own = tidy_task_current();
    tidy_tensor made{0};
    {
        const tidy::Scope scope;
        const tidy::Task::Turn turn(task);
        made = plain();
    }
    EXPECT_EQ(tidy_task_current().id, own.id);
    EXPECT_TIDY(tidy_dispose(made));
}

} // namespace
