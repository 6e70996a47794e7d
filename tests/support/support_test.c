#include <signal.h>

#include "support/support.h"

Test(support, captures_a_commands_streams_and_status)
{
    test_result result = test_execute((test_command){
        .words = WORDS("sh", "-c", "cat; pwd; echo \"$ADDED\" >&2; exit 7"),
        .environment = WORDS("ADDED=yes"),
        .input = "fed\n",
        .directory = test_folder(),
    });
    cr_assert_eq(result.status, 7);
    cr_assert_str_eq(result.out, test_format("fed\n%s\n", test_folder()));
    cr_assert_str_eq(result.err, "yes\n");
    assert_status(test_run("sh", "-c", "kill -TERM $$"), 128 + SIGTERM);
}

Test(support, finds_a_marked_line)
{
    test_write_file(test_path("a.c"), "one\ntwo /* LEAK 2 */\nthree /* LEAK */\n");
    cr_assert_eq(test_marker_line(test_path("a.c"), "LEAK"), 3);
}

Test(support, selects_findings_by_kind_and_severity)
{
    json_t *report = test_parse_json(
        "{\"findings\": [{\"kind\": \"leak\", \"severity\": \"error\", \"shape\": [2, 3]},"
        " {\"kind\": \"misuse\", \"severity\": \"error\"}]}");
    cr_assert_eq(test_count_findings(report, "error"), 2);
    cr_assert_eq(test_count_findings(report, "note"), 0);
    cr_assert_eq(test_json_integer(test_only_finding(report, "leak"), "shape.1"), 3);
    cr_assert_null(test_json_at(report, "findings.2.kind"));
}

#if TEST_SANITIZED
#include <criterion/redirect.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>

/* The address is inverted, so that the block can be freed afterwards. */
__attribute__((noinline)) static uintptr_t lose_a_block(void)
{
    return ~(uintptr_t)malloc(64);
}

Test(sanitizer, looks_for_leaks)
{
    volatile uintptr_t lost[16];
    for (size_t i = 0; i < 16; i++) lost[i] = lose_a_block();
    cr_redirect_stderr();
    cr_expect_neq(__lsan_do_recoverable_leak_check(), 0);
    for (size_t i = 0; i < 16; i++) free((void *)~lost[i]);
}
#endif
