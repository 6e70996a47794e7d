/* Each of these must fail where LEAK is in the environment, and pass where it is not. */
#include <cstdlib>
#include <tidyscope/gtest.hpp>

namespace
{

const bool every_test = std::getenv("EVERY_TEST") != nullptr && tidy::check_every_test();

void predict()
{
    tidy::Tensor input(TIDY_F32, {16, 16}); /* LEAK */
    if (std::getenv("LEAK") != nullptr) (void)input.release();
}

void predict_twice()
{
    for (int i = 0; i < 2; i++) predict();
}

class Whole : public testing::Test
{
    tidy::Tensor weights_{TIDY_F32, {4}};
};

/* clang-format off */
TEST_F(Whole, Test) { predict(); }
TEST(Each, ExpectNoLeaks) { EXPECT_NO_TENSOR_LEAKS(predict()) << "with words of its own"; }
TEST(Each, AssertNoLeaks) { ASSERT_NO_TENSOR_LEAKS(predict()); }
TEST(Each, ExpectNew) { tidy::Tensor t; EXPECT_NEW_TENSORS(1, t = {TIDY_U8, {2, 3}}; predict()); }
TEST(Each, AssertNew) { ASSERT_NEW_TENSORS(0, predict()); }
TEST(Each, ExpectPeak) { EXPECT_PEAK_BYTES(1024, predict_twice()); }
TEST(Each, AssertPeak) { ASSERT_PEAK_BYTES(1024, predict_twice()); }
TEST(Each, ExpectSteady) { EXPECT_STEADY_STATE(1, 3, predict()); }
TEST(Each, AssertSteady) { ASSERT_STEADY_STATE(1, 3, predict()); }
/* clang-format on */

} // namespace
