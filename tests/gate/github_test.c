#include "gate/checks.h"

static const char *annotate(const char *root, const char *recordings)
{
    return test_tidyscope("report", "--format=github", "--root", root, recordings).out;
}

Test(github, annotates_the_leaking_line_relative_to_the_root)
{
    const char *recordings = record(SUBJECT, "photo");
    const char *start =
        test_format("::error file=tests/gate/subject.c,line=%d,title=tidyscope leak::100 tensors",
                    test_marker_line(SOURCE, "PHOTO"));
    assert_contains(annotate(TEST_SOURCE_ROOT, recordings), start);
    assert_contains(annotate(TEST_SOURCE_ROOT "/tests/gate/", recordings), "file=subject.c,");
    assert_contains(annotate("/elsewhere", recordings), "file=" SOURCE ",");
    cr_assert_str_empty(annotate(TEST_SOURCE_ROOT, record(SUBJECT, "fixed")));
}

Test(github, keeps_a_name_on_its_line)
{
    const char *line = annotate(TEST_SOURCE_ROOT, record(SUBJECT, "hostile"));
    cr_assert_eq(strcspn(line, "\r\n\x1b"), strlen(line) - 1, "%s", line);
    assert_contains(line, "%250A");
}

Test(github, gives_the_level_that_the_gate_does)
{
    const char *one = record("env", "ITERATIONS=1", SUBJECT, "photo");
    assert_contains(annotate("/", one), "::notice file=");
    assert_contains(test_tidyscope("check", "--format=github", "--strict", one).out,
                    "::error file=");
    assert_contains(test_tidyscope("check", "--format=github", "--max-peak=1", one).out,
                    "::error title=tidyscope limit::the peak was");
    assert_contains(annotate("/", record("true")),
                    "::error title=tidyscope incomplete::nothing was observed");
}
