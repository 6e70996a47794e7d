#include <unistd.h>

#include "support/support.h"

/* The test's folder comes first, so a real driver is never reached. */
static const char *ask(void)
{
    const char *search = test_format("LD_LIBRARY_PATH=%s", test_folder());
    test_result run =
        test_execute((test_command){.words = WORDS(ASK), .environment = WORDS(search)});
    assert_status(run, 0);
    assert_contains(run.out, "not supported by this build or machine: tidy_device_cuda: ");
    return run.out;
}

Test(absent, says_that_there_is_no_driver_or_no_toolkit)
{
    test_write_file(test_path("libcuda.so.1"), "no library");
    assert_contains(ask(), WITH_TOOLKIT ? "there is no NVIDIA driver" : "without the CUDA Toolkit");
}

#ifdef STUB
Test(absent, recognises_the_toolkits_stub)
{
    cr_assert_eq(symlink(STUB, test_path("libcuda.so.1")), 0);
    assert_contains(ask(), "is the Toolkit's stub");
}
#endif
