/* Helpers for Criterion tests that run programs. Link `tidyscope_test_support`; a suite that runs
 * the command also needs add_dependencies(NAME_tests tidyscope_cli).
 *
 * Each test is a process of its own, and all that these functions return lasts until it ends: free
 * nothing. Whatever goes wrong in them fails the test. TEST_TIDYSCOPE is the path of the built
 * command, and TEST_SOURCE_ROOT that of the checkout. TEST_SANITIZED is 1 in a build with
 * sanitizers. */
#ifndef SUPPORT_SUPPORT_H
#define SUPPORT_SUPPORT_H

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A list of texts that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Texts and files. */

const char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The test's own temporary folder, which is removed when it ends, and a path inside that. */
const char *test_folder(void);
const char *test_path(const char *name);

const char *test_read_file(const char *path);
void test_write_file(const char *path, const char *content);

/* The paths that match a shell pattern, sorted and ending with NULL. `out_count` may be NULL. */
const char *const *test_glob(const char *pattern, size_t *out_count);

/* The number of the one line that holds `marker` as a whole block comment, such as "LEAK". */
int test_marker_line(const char *source_path, const char *marker);

void test_check_contains(const char *subject, const char *part, bool wanted, const char *file,
                         int line);
#define assert_contains(subject, part) test_check_contains(subject, part, true, __FILE__, __LINE__)
#define assert_lacks(subject, part) test_check_contains(subject, part, false, __FILE__, __LINE__)

/* Commands. */

typedef struct test_command {
    const char *const *words;       /* the program is looked for in PATH */
    const char *const *environment; /* "NAME=value" sets, and "NAME" unsets; may be NULL */
    const char *input;              /* its stdin; NULL for none */
    const char *directory;          /* NULL for the test's own */
} test_command;

typedef struct test_result {
    int status; /* 128 + N for signal N */
    const char *out;
    const char *err;
    json_t *report; /* these two are set by test_record alone */
    const char *recordings;
} test_result;

/* Waits for the command. It never inherits TIDYSCOPE_OPTIONS. */
test_result test_execute(test_command command);

/* test_run("ls", "-l"), and test_tidyscope("check", folder). */
#define test_run(...) test_execute((test_command){.words = WORDS(__VA_ARGS__)})
#define test_tidyscope(...) test_run(TEST_TIDYSCOPE, __VA_ARGS__)

/* `tidyscope run -o NEW_FOLDER FLAGS -- COMMAND`, with that folder's JSON report. `flags` may be
 * NULL; the report is made without them. */
test_result test_record_with(const char *const *flags, test_command command);
#define test_record(...) test_record_with(NULL, (test_command){.words = WORDS(__VA_ARGS__)})

void test_check_status(test_result result, int wanted, const char *file, int line);
#define assert_status(result, wanted) test_check_status(result, wanted, __FILE__, __LINE__)

/* JSON and findings. */

json_t *test_parse_json(const char *document);

/* `tidyscope report --format json PATH`. */
json_t *test_report(const char *path);

/* A value by its path, such as "blame.line" or "stack.0.function". test_json_at gives NULL where
 * there is none; the others fail the test then, and for a value of another type. */
json_t *test_json_at(const json_t *value, const char *path);
const char *test_json_text(const json_t *value, const char *path);
int64_t test_json_integer(const json_t *value, const char *path);
double test_json_number(const json_t *value, const char *path);

/* On one line, as in "[2,3]"; "(absent)" for NULL. */
const char *test_json_dump(const json_t *value);

/* In these, `what` is a kind ("leak"), a severity ("error"), or NULL for any finding. */
size_t test_count_findings(const json_t *report, const char *what);
json_t *test_finding(const json_t *report, const char *what, size_t index);
json_t *test_only_finding(const json_t *report, const char *what);

/* That a finding blames the marked line of a source file. */
void test_check_blame(const json_t *found, const char *source_path, const char *marker,
                      const char *file, int line);
#define assert_blames(found, source_path, marker)                                                  \
    test_check_blame(found, source_path, marker, __FILE__, __LINE__)

/* That a run exited with 0, and its report is complete and has no error or warning. */
void test_check_clean(test_result result, const char *file, int line);
#define assert_clean(result) test_check_clean(result, __FILE__, __LINE__)

/* Keeps a block reachable until the test ends, so that no leak checker counts it. */
void *test_hold(void *block);

#endif
