#include "checks.h"

#include <ctype.h>
#include <stdlib.h>

test_result checks_record(test_command command)
{
    test_result alone = test_execute(command);
    assert_status(alone, 0);
    cr_assert_str_not_empty(alone.out);
    test_result watched = test_record_with(NULL, command);
    cr_assert_str_eq(watched.out, alone.out, "the output changed: %s", watched.err);
    return watched;
}

test_result checks_stacks(test_command command, unsigned long least)
{
    static const char agreed[] = " stacks were compared with libunwind's, and 0 differed";
    test_result result = test_record_with(WORDS("--options", "verify_stacks=1"), command);
    cr_assert(json_is_true(test_json_at(result.report, "complete")), "%s", result.err);
    const json_t *remarks = test_json_at(result.report, "remarks");
    unsigned long compared = 0;
    for (size_t i = 0; i < json_array_size(remarks); i++) {
        const char *remark = json_string_value(json_array_get(remarks, i));
        const char *digits = strstr(remark, agreed);
        if (!digits) continue;
        while (digits > remark && isdigit((unsigned char)digits[-1])) digits--;
        compared += strtoul(digits, NULL, 10);
    }
    cr_assert_geq(compared, least, "only %lu stacks were compared: %s", compared, result.err);
    return result;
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
