#include "gate/checks.h"

static test_result run_strictly(const char *iterations, const char *mode, const char *more)
{
    return test_tidyscope("run", "-o", test_path("out"), "--strict", "--", "env",
                          test_format("ITERATIONS=%s", iterations), SUBJECT, mode, more);
}

Test(strict, fails_on_any_number_of_tensors_left_at_exit)
{
    for (const char *const *count = WORDS("1", "3", "8", "15", "19", "100"); *count; count++) {
        test_result result = run_strictly(*count, "photo", "");
        assert_status(result, 23);
        assert_contains(result.err, place_of("PHOTO"));
        assert_contains(result.err, "tidyscope: 1 error");
        assert_status(run_strictly(*count, "fixed", ""), 0);
    }
    assert_status(test_record("env", "ITERATIONS=1", SUBJECT, "photo"), 0);
}

Test(strict, passes_what_is_kept_and_what_an_engine_made_on_its_own)
{
    test_result result = run_strictly("1", "kept", "engine");
    assert_status(result, 0);
    assert_contains(result.err, "note[unreleased]: 1 tensor");
}

Test(strict, fails_on_a_growing_tensor_only_if_it_is_left)
{
    assert_status(run_strictly("100", "grow", "hold"), 23);
    assert_status(run_strictly("100", "grow", ""), 0);
}

Test(limits, hold_the_peak_to_the_byte)
{
    const char *recordings = record(SUBJECT, "kept");
    assert_status(test_tidyscope("check", "--max-peak", "2KiB", recordings), 0);
    test_result over = test_tidyscope("check", "--max-peak", "2047", recordings);
    assert_status(over, 23);
    assert_contains(over.out, "error[limit]: the peak was 2 KiB, which is 1 B over the limit");
    assert_lacks(over.out, "no leaks");
}

Test(limits, tolerate_leaks_up_to_their_sum)
{
    const char *recordings = record(SUBJECT, "photo", "decode");
    test_result within = test_tidyscope("check", "--max-leaked", "200KiB", recordings);
    assert_status(within, 0);
    assert_contains(within.out, "warning[leak]");
    assert_contains(within.out, "the leaks add up to 200 KiB, within the limit");
    assert_status(test_tidyscope("check", "--max-leaked", "204799", recordings), 23);
    assert_status(test_tidyscope("check", "--fail-on=none", "--max-leaked=1KiB", recordings), 23);
}

Test(limits, tolerate_nothing_but_leaks)
{
    assert_status(test_tidyscope("check", "--max-leaked=1GiB", record(SUBJECT, "misuse")), 23);
    const char *one = record("env", "ITERATIONS=1", SUBJECT, "photo");
    assert_status(test_tidyscope("check", "--max-leaked=0", one), 0);
    assert_status(test_tidyscope("check", "--strict", "--max-leaked=0", one), 23);
    assert_status(test_tidyscope("check", "--strict", "--max-leaked=1KiB", one), 0);
}

Test(limits, must_be_sizes)
{
    test_result result = test_tidyscope("check", "--max-peak", "much", test_folder());
    assert_status(result, 2);
    assert_contains(result.err, "--max-peak needs a size such as 512MiB, not 'much'");
}
