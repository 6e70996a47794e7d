/* junitparser and xmllint judge the XML. */
#include "gate/checks.h"

/* Whether junitparser finds a failure: 1 if so. */
static int verify(test_result result)
{
    test_write_file(test_path("junit.xml"), result.out);
    assert_status(test_run("xmllint", "--noout", test_path("junit.xml")), 0);
    test_result verified = test_run(PYTHON, "-m", "junitparser", "verify", test_path("junit.xml"));
    cr_assert_str_empty(verified.err);
    cr_assert_eq(verified.status != 0, result.status != 0, "it differs from the exit status");
    return verified.status;
}

static const char *query(const char *path)
{
    return test_run("xmllint", "--xpath", test_format("string(%s)", path), test_path("junit.xml"))
        .out;
}

#define junit(...)                                                                                 \
    test_tidyscope("check", "--format=junit", "--root", TEST_SOURCE_ROOT, __VA_ARGS__)

Test(junit, fails_at_the_leaking_line)
{
    cr_assert_eq(verify(junit(record(SUBJECT, "photo", "misuse"))), 1);
    cr_assert_str_eq(query("concat(//testsuite/@tests, ' ', //testsuite/@failures)"), "3 2\n");
    cr_assert_str_eq(query("concat(//testcase/@file, ':', //testcase/@line)"),
                     test_format("tests/gate/subject.c:%d\n", test_marker_line(SOURCE, "PHOTO")));
    assert_contains(query("//failure"), place_of("PHOTO"));
    cr_assert_eq(verify(junit(record(SUBJECT, "fixed"))), 0);
}

Test(junit, follows_the_gate)
{
    const char *recordings = record(SUBJECT, "photo");
    test_write_file(test_path("rules"), "leak:load_photo\n");
    cr_assert_eq(verify(junit("--suppressions", test_path("rules"), recordings)), 0);
    cr_assert_str_eq(query("//skipped/@message"), "suppression\n");
    cr_assert_eq(verify(junit("--fail-on=none", recordings)), 0);
    cr_assert_eq(verify(junit("--fail-on=none", "--max-peak=1", recordings)), 1);
    cr_assert_eq(verify(junit(record("true"))), 1);
    cr_assert_eq(verify(junit("--allow-empty", record("true"))), 0);
}

Test(junit, keeps_names_as_text_and_cases_apart)
{
    cr_assert_eq(verify(junit(record(SUBJECT, "hostile"), record(SUBJECT, "hostile"))), 1);
    assert_contains(query("//failure"), "<a>&\"']]>\\x1b[31m");
    cr_assert_str_eq(query("count(//a)"), "0\n");
    cr_assert_str_neq(query("//testcase[1]/@name"), query("//testcase[2]/@name"));
}
