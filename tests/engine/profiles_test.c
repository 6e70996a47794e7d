#include "engine/helpers.h"

EngineSuite(profiles);

static tidy_tensor run_kernel(int64_t temporary_bytes, int64_t output_bytes)
{
    tidy_kernel kernel = tidy_kernel_begin("Op");
    tidy_tensor temporary = new_bytes(temporary_bytes);
    tidy_tensor output = new_bytes(output_bytes);
    assert_ok(tidy_dispose(temporary));
    assert_ok(tidy_kernel_end(kernel, &output, 1));
    return output;
}

Test(profiles, have_a_true_peak_and_a_row_for_each_kernel)
{
    assert_ok(tidy_dispose(new_bytes(99999)));
    new_bytes(1);
    tidy_profile *profile = tidy_profile_begin();
    tidy_tensor first = run_kernel(5000, 10);
    run_kernel(300, 100);
    assert_ok(tidy_dispose(first));
    assert_ok(tidy_profile_end(profile));
    cr_assert(profile->new_bytes == 100 && profile->new_tensors == 1);
    cr_assert_eq(profile->peak_bytes, 5011);
    cr_assert_eq(profile->kernel_count, 2);
    cr_assert_eq(profile->kernels[0]->peak_bytes, 5011);
    const tidy_profile_kernel *row = profile->kernels[1];
    cr_assert(row->new_bytes == 100 && row->new_tensors == 1);
    cr_assert(row->total_bytes == 111 && row->total_tensors == 3 && row->peak_bytes == 411);
    cr_assert_str_eq(row->outputs, "uint8[100]");
    cr_assert_leq(row->time_ns, profile->time_ns);
    tidy_profile_dispose(profile);
}

Test(profiles, nest_and_may_shrink)
{
    tidy_profile *outer = tidy_profile_begin();
    tidy_tensor large = run_kernel(0, 1000);
    tidy_profile *inner = tidy_profile_begin();
    assert_ok(tidy_dispose(large));
    run_kernel(0, 10);
    assert_ok(tidy_profile_end(outer));
    assert_ok(tidy_profile_end(inner));
    cr_assert(inner->new_bytes == -990 && inner->peak_bytes == 1000 && inner->kernel_count == 1);
    cr_assert(outer->new_bytes == 10 && outer->peak_bytes == 1000 && outer->kernel_count == 2);
    assert_fails(tidy_profile_end(inner), TIDY_ERROR_ORDER, "ended already");
    tidy_profile_dispose(inner);
    tidy_profile_dispose(outer);
}

Test(profiles, list_only_whole_kernels_of_their_own_task)
{
    tidy_kernel earlier = tidy_kernel_begin_unchecked("Earlier");
    tidy_profile *profile = tidy_profile_begin();
    assert_ok(tidy_kernel_end(earlier, NULL, 0));
    tidy_scope scope = tidy_scope_begin("work");
    tidy_kernel_begin("Abandoned");
    assert_ok(tidy_scope_unwind(scope, NULL, 0));
    tidy_task own = tidy_task_switch(tidy_task_new("other"));
    run_kernel(0, 8);
    assert_fails(tidy_profile_end(profile), TIDY_ERROR_ORDER, "another task");
    tidy_task_switch(own);
    tidy_kernel later = tidy_kernel_begin("Later");
    assert_ok(tidy_profile_end(profile));
    assert_ok(tidy_kernel_end(later, NULL, 0));
    cr_assert(profile->kernel_count == 0 && profile->new_bytes == 8);
    tidy_profile_dispose(profile);
}

Test(profiles, end_with_their_task_or_when_disposed_of)
{
    tidy_profile_dispose(NULL);
    tidy_profile_dispose(tidy_profile_begin());
    tidy_task task = tidy_task_new("job");
    tidy_task_switch(task);
    tidy_profile *profile = tidy_profile_begin();
    run_kernel(0, 8);
    assert_ok(tidy_task_dispose(task));
    cr_assert(profile->kernel_count == 1 && profile->new_bytes == 8);
    tidy_profile_dispose(profile);
    cr_assert_eq(tidy_last_status(), TIDY_OK);
}
