#include "checks.h"

test_result checks_record(test_command command)
{
    test_result alone = test_execute(command);
    assert_status(alone, 0);
    cr_assert_str_not_empty(alone.out);
    test_result watched = test_record_with(NULL, command);
    cr_assert_str_eq(watched.out, alone.out, "the output changed: %s", watched.err);
    return watched;
}

void checks_tensor(const json_t *found, const char *kernel, const char *dtype, const char *shape)
{
    cr_assert_str_eq(test_json_text(found, "kernel"), kernel, "%s", test_json_dump(found));
    cr_assert_str_eq(test_json_text(found, "dtype"), dtype, "%s", test_json_dump(found));
    cr_assert_str_eq(test_json_dump(test_json_at(found, "shape")), shape, "%s",
                     test_json_dump(found));
}

json_t *checks_only(test_result result, const char *kind)
{
    size_t errors = test_count_findings(result.report, "error");
    cr_assert_eq(errors + test_count_findings(result.report, "warning"), 1, "%s", result.err);
    cr_assert_eq(test_count_findings(result.report, kind), 1, "%s", result.err);
    assert_status(result, errors ? 23 : 0);
    return test_only_finding(result.report, kind);
}
