/* Each of these must fail where LEAK is in the environment, and pass where it is not. */
#include <stdlib.h>
#include <tidyscope/criterion.h>

static const int64_t kib[] = {256};

static void predict(void *unused)
{
    (void)unused;
    tidy_tensor input = tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, kib); /* LEAK */
    if (!getenv("LEAK")) tidy_dispose(input);
}

static void predict_twice(void)
{
    for (int i = 0; i < 2; i++) predict(NULL);
}

static tidy_tensor weights;

static void load(void)
{
    weights = tidy_tensor_new(tidy_device_host(), TIDY_F32, 1, kib);
}

static void unload(void)
{
    tidy_dispose(weights);
}

/* clang-format off */
TidyTest(each, whole_test) { predict(NULL); }
TidyTest(each, with_a_fixture, .init = load, .fini = unload) { predict(NULL); }
Test(each, expect_no_leaks) { cr_expect_no_tensor_leaks(predict(NULL)); }
Test(each, assert_no_leaks) { cr_assert_no_tensor_leaks(predict(NULL)); }
Test(each, expect_new, .fini = unload) { cr_expect_new_tensors(1, load(); predict(NULL)); }
Test(each, assert_new) { cr_assert_new_tensors(0, predict(NULL)); }
Test(each, expect_peak) { cr_expect_peak_bytes(1024, predict_twice()); }
Test(each, assert_peak) { cr_assert_peak_bytes(1024, predict_twice()); }
Test(each, expect_steady) { cr_expect_steady_state(1, 3, predict, NULL); }
Test(each, assert_steady) { cr_assert_steady_state(1, 3, predict, NULL); }
/* clang-format on */
