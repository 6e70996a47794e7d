#include "sample.h"

TestSuite(report, .init = sample_begin, .fini = sample_end);

static int status_of(size_t process_count, bool allow_empty)
{
    return report_exit_status(sample_report(process_count), report_error_kinds(), allow_empty);
}

Test(report, is_incomplete_when_the_main_process_was_cut_short)
{
    samples[1].state = PROFILE_OPEN;
    cr_assert_eq(status_of(2, false), 0);
    assert_contains(sample_report(2)->remarks.items[0], "process 101 (app) was cut short");
    samples[0].state = PROFILE_SNAPSHOT;
    cr_assert_eq(status_of(2, false), 0);
    samples[0].state = PROFILE_OPEN;
    cr_assert_eq(status_of(2, true), 3);
    sample_leak();
    cr_assert_eq(status_of(2, false), 23);
}

Test(report, is_incomplete_when_any_process_lost_evidence)
{
    cr_assert(array_push(&samples[1].context.losses, "the disk was full"));
    cr_assert_eq(status_of(1, false), 0);
    cr_assert_eq(status_of(2, true), 3);
    cr_assert_str_eq(sample_report(2)->gaps.items[0], "process 101 (app): the disk was full");
}

Test(report, is_incomplete_when_a_probe_missed_tensors)
{
    cr_assert(
        array_push(&samples[0].context.probes, (profile_probe){"tf", TIDY_COVERAGE_FULL, "2"}));
    cr_assert_eq(status_of(1, false), 0);
    samples[0].context.probes.items[0].coverage = TIDY_COVERAGE_PARTIAL;
    cr_assert_eq(status_of(1, true), 3);
}

Test(report, permits_empty_evidence_only_on_request)
{
    cr_assert_eq(status_of(0, false), 3);
    cr_assert_eq(status_of(0, true), 0);
    cr_assert_not(report_complete(sample_report(0)));
}

Test(report, parses_kinds_and_severities)
{
    text problem = {0};
    uint32_t kinds = 1;
    cr_assert(report_parse_kinds("none", &kinds, &problem) && kinds == 0);
    cr_assert(report_parse_kinds("error, unreleased", &kinds, &problem));
    cr_assert_eq(kinds, report_error_kinds() | 1U << TIDY_FINDING_UNRELEASED);
    cr_assert(report_parse_kinds("warning", &kinds, &problem));
    cr_assert_eq(kinds, 0x1fe);
    cr_assert_not(report_parse_kinds("leak,grwoth", &kinds, &problem));
    cr_assert_str_eq(problem.data, "unknown kind of finding 'grwoth'; did you mean 'growth'?");
    cr_assert_not(report_parse_kinds(",", &kinds, &problem));
    text_destroy(&problem);
}
