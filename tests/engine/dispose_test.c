#include <errno.h>

#include "engine/helpers.h"

EngineSuite(dispose);

Test(dispose, frees_at_once_and_the_scope_does_not_repeat_it)
{
    tidy_scope scope = tidy_scope_begin("work");
    assert_ok(tidy_dispose(new_bytes(8)));
    assert_memory(0, 0, 0);
    assert_ok(tidy_scope_end(scope, NULL, 0));
    assert_memory(0, 0, 0);
    cr_assert_str_eq(tidy_last_error(), "");
}

Test(dispose, twice_never_reaches_the_tensor_that_took_its_place)
{
    tidy_tensor stale = new_bytes(8);
    assert_ok(tidy_dispose(stale));
    for (int i = 0; i < 1000; i++) assert_ok(tidy_dispose(new_bytes(8)));
    tidy_tensor successor = new_bytes(16);
    assert_fails(tidy_dispose(stale), TIDY_ERROR_STALE, "double dispose");
    assert_alive(successor);
    assert_memory(1, 1, 16);
}

/* A slot has 2^23 generations. */
Test(dispose, never_gives_a_handle_out_again)
{
    tidy_tensor first = NO_TENSOR;
    uint64_t repeats = 0;
    for (int i = 0; i < (1 << 23) + 10; i++) {
        tidy_tensor tensor = new_bytes(0);
        repeats += !tensor.id || tidy_tensor_alive(first);
        if (i == 0) first = tensor;
        tidy_dispose(tensor);
    }
    cr_assert_eq(repeats, 0);
    assert_memory(0, 0, 0);
}

Test(dispose, of_a_base_makes_its_handle_stale_while_a_view_lives)
{
    tidy_tensor base = new_bytes(8);
    view_bytes(base, 8);
    assert_ok(tidy_dispose(base));
    assert_fails(tidy_dispose(base), TIDY_ERROR_STALE, "double dispose");
    assert_memory(1, 1, 8);
}

Test(dispose, and_creation_keep_errno_even_when_they_fail)
{
    tidy_device gpu = tidy_device_simulated("gpu", 4 << 20, 0);
    errno = EDOM;
    tidy_tensor tensor = bytes_on(gpu, 3 << 20);
    bytes_on(gpu, 3 << 20);
    tidy_step();
    tidy_dispose(tensor);
    tidy_dispose(tensor);
    int after = errno;
    cr_assert_eq(after, EDOM);
}
