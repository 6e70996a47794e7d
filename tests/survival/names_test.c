#include "judge.h"
#include "report/format.h"

static void assert_harmless(const char *output, const char *where)
{
    cr_expect(strstr(output, "odd"), "%s lacks the name", where);
    cr_expect_null(strstr(output, "\nforged"), "%s lets a name start a line", where);
    for (const char *at = output; *at; at += text_utf8_length(at)) {
        unsigned char first = (unsigned char)at[0];
        bool control = (first < ' ' && first != '\n') || first == 0x7f ||
                       (first == 0xc2 && (unsigned char)at[1] < 0xa0);
        cr_assert(!control && text_utf8_length(at) > 0, "%s has the byte %02x after: %.80s", where,
                  first, at - output > 80 ? at - 80 : output);
    }
}

Test(names, that_a_terminal_would_obey_are_harmless_everywhere)
{
    test_result result =
        run_recorded(WORDS(TEST_PROGRAMS "/survival_names", "all", "odd\033[2J\xff"),
                     "events=100:prometheus=live.prom:run_id=odd\033c", NULL);
    assert_status(result, 0);
    assert_harmless(result.err, "stderr");
    const char *recording = test_glob(test_path("out/*.jsonl"), NULL)[0];
    const char *snapshot = test_path("snapshot.json");
    for (const char *const *file = WORDS(recording, snapshot, test_path("live.prom")); *file;
         file++)
        assert_harmless(test_read_file(*file), *file);

    for (const report_format *format = report_formats; format->name; format++) {
        if (strcmp(format->name, "pprof") == 0) continue; /* binary, and refused to a terminal */
        result = test_tidyscope("report", "-v", "--format", format->name, recording);
        assert_status(result, 0);
        assert_harmless(result.out, format->name);
    }
    const char *clean = TEST_SOURCE_ROOT "/tests/compatibility/v1/clean.jsonl";
    assert_harmless(test_tidyscope("diff", "-v", clean, snapshot).out, "diff");
    assert_harmless(test_tidyscope("diff", "--format=json", clean, snapshot).out, "diff's JSON");
    assert_harmless(test_tidyscope("check", "--run-id=other", recording).err, "the list of runs");
    assert_harmless(test_tidyscope("check", "odd\033[2J\xff").err, "a missing file's error");
}
