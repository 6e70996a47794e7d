#include "support/support.h"

static const char expected[] = "leaf 21: nested 0, from host 1\n"
                               "result 42, errno 21, dlerror 0\n"
                               "outer: from host 1, optional 0\n"
                               "leaf 2: nested 1, from host 0\n"
                               "leaf 3: nested 1, from host 0\n"
                               "leaf 4: nested 0, from host 0\n"
                               "leaf 5: nested 0, from host 1\n";

static test_result run_hooked(const char *const *words)
{
    return test_execute((test_command){.words = words, .environment = WORDS("LD_PRELOAD=" HOOKS)});
}

Test(interpose, tells_the_hosts_calls_from_the_engines)
{
    test_result result = run_hooked(WORDS(HOST));
    assert_status(result, 0);
    cr_assert_str_eq(result.out, expected);
}

Test(interpose, finds_an_engine_that_was_opened_locally)
{
    test_result result = run_hooked(WORDS(LOADER, PLUGIN));
    assert_status(result, 0);
    cr_assert_str_eq(result.out, expected);
}

Test(interpose, names_a_function_that_no_library_defines)
{
    test_result result = run_hooked(WORDS(HOST, "missing"));
    assert_status(result, 127);
    assert_contains(result.err, "sample_missing was called");
}
