#include "base/options.h"

#include "support/support.h"

static options settings;

static const char *problem_of(const char *pairs)
{
    text problem = {0};
    options_destroy(&settings);
    options_init(&settings);
    bool right = options_parse(&settings, pairs, &problem);
    cr_assert_eq(right, problem.length == 0);
    return right ? "" : test_hold(problem.data);
}

static void finish(void)
{
    options_destroy(&settings);
}

TestSuite(options, .fini = finish);

Test(options, has_defaults)
{
    cr_assert_str_empty(problem_of(" :: "));
    cr_assert(settings.warn && settings.summary && !settings.output && !settings.exitcode);
    cr_assert_eq(settings.depth, 128);
}

Test(options, replaces_values_and_adds_up_lists)
{
    cr_assert_str_empty(
        problem_of("output=a:output='b c:d' warn=OFF\nskip=x:skip=\"ns::y\":depth=7 "
                   "expect=a@b@500:expect=kv@1.5KiB:budget=gpu@2GB:exitcode=9"));
    cr_assert_str_eq(settings.output, "b c:d");
    cr_assert(!settings.warn && settings.depth == 7 && settings.exitcode == 9);
    cr_assert_eq(settings.skips.count, 2);
    cr_assert_str_eq(settings.skips.items[1], "ns::y");
    cr_assert_str_eq(settings.expects.items[0].pattern, "a@b");
    cr_assert(settings.expects.items[0].max_tensors == 500 && !settings.expects.items[0].max_bytes);
    cr_assert(settings.expects.items[1].max_bytes == 1536 &&
              !settings.expects.items[1].max_tensors);
    cr_assert_eq(settings.budgets.items[0].max_bytes, 2000000000);
}

Test(options, keeps_one_kind_of_warmup)
{
    cr_assert_str_empty(problem_of("warmup=manual:warmup=200:warmup=1.5m"));
    cr_assert(!settings.warmup_manual && !settings.warmup_steps);
    cr_assert_eq(settings.warmup_ns, 90000000000);
}

Test(options, applies_the_right_pairs_around_wrong_ones)
{
    cr_assert_str_eq(problem_of("warn=0:ouptut=x:depth=0:summary=0"),
                     "unknown option 'ouptut'; did you mean 'output'?; "
                     "depth needs 1 to 1024 frames, not '0'");
    cr_assert(!settings.warn && !settings.summary && settings.depth == 128);
}

Test(options, refuses_bad_values)
{
    for (const char *const *pairs =
             WORDS("depth=1025", "depth=-1", "depth=18446744073709551617", "exitcode=256",
                   "warn=", "warn", "skip=", "expect=x", "expect=@5", "expect=x@0", "expect=x@0KiB",
                   "expect=x@1.5", "budget=x@5XB", "warmup=5d", "output='x");
         *pairs; pairs++)
        assert_contains(problem_of(*pairs), " needs ");
    assert_contains(problem_of("skip=ns::wrap"), "quote a value");
    assert_lacks(problem_of("\033[2J=1"), "\033");
}

Test(options, reads_back_any_pair_that_it_wrote)
{
    for (const char *const *value =
             WORDS("plain", "a b", "a:b", "it's here", "\"x\"", "a'b\"c", "=");
         *value; value++) {
        text pairs = {0};
        cr_assert(options_add_pair(&pairs, "warn", "0") &&
                  options_add_pair(&pairs, "output", *value));
        cr_assert_str_empty(problem_of(pairs.data));
        cr_assert_str_eq(settings.output, *value);
        options_destroy(&settings);
        text_destroy(&pairs);
    }
    text pairs = {0};
    cr_assert_not(options_add_pair(&pairs, "output", "' \""));
    cr_assert_eq(pairs.length, 0);
}

Test(options, reads_sizes)
{
    uint64_t bytes = 0;
    cr_assert(options_parse_bytes("4096", &bytes) && bytes == 4096);
    cr_assert(options_parse_bytes("1.5gb", &bytes) && bytes == 1500000000);
    cr_assert(options_parse_bytes("8G", &bytes) && bytes == 8ULL << 30);
    for (const char *const *word = WORDS("", "G", "1.G", "1 G", "-1", "16777216TiB"); *word; word++)
        cr_assert_not(options_parse_bytes(*word, &bytes), "%s", *word);
}
