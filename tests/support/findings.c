#include <stdlib.h>

#include "support/support.h"

json_t *test_parse_json(const char *document)
{
    json_error_t error;
    json_t *value = json_loads(document, JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(value, "bad JSON at line %d: %s\n%s", error.line, error.text, document);
    return test_hold(value);
}

json_t *test_report(const char *path)
{
    test_result result = test_tidyscope("report", "--format", "json", path);
    assert_status(result, 0);
    return test_parse_json(result.out);
}

json_t *test_json_at(const json_t *value, const char *path)
{
    while (value && *path) {
        size_t length = strcspn(path, ".");
        if (json_is_array(value)) value = json_array_get(value, strtoul(path, NULL, 10));
        else value = json_object_get(value, test_format("%.*s", (int)length, path));
        path += length + (path[length] == '.');
    }
    return (json_t *)value;
}

const char *test_json_dump(const json_t *value)
{
    return value ? test_hold(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)) : "(absent)";
}

const char *test_json_text(const json_t *value, const char *path)
{
    const json_t *member = test_json_at(value, path);
    cr_assert(json_is_string(member), "no text at %s in %s", path, test_json_dump(value));
    return json_string_value(member);
}

int64_t test_json_integer(const json_t *value, const char *path)
{
    const json_t *member = test_json_at(value, path);
    cr_assert(json_is_integer(member), "no integer at %s in %s", path, test_json_dump(value));
    return json_integer_value(member);
}

double test_json_number(const json_t *value, const char *path)
{
    const json_t *member = test_json_at(value, path);
    cr_assert(json_is_number(member), "no number at %s in %s", path, test_json_dump(value));
    return json_number_value(member);
}

/* The findings that match, as an array. */
static json_t *select_findings(const json_t *report, const char *what)
{
    const json_t *all = json_object_get(report, "findings");
    cr_assert(json_is_array(all), "not a report: %s", test_json_dump(report));
    json_t *selected = test_hold(json_array());
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *found = json_array_get(all, i);
        if (!what || strcmp(test_json_text(found, "kind"), what) == 0 ||
            strcmp(test_json_text(found, "severity"), what) == 0)
            cr_assert_eq(json_array_append(selected, found), 0);
    }
    return selected;
}

size_t test_count_findings(const json_t *report, const char *what)
{
    return json_array_size(select_findings(report, what));
}

json_t *test_finding(const json_t *report, const char *what, size_t index)
{
    json_t *found = json_array_get(select_findings(report, what), index);
    cr_assert_not_null(found, "no %s number %zu in %s", what ? what : "finding", index,
                       test_json_dump(report));
    return found;
}

json_t *test_only_finding(const json_t *report, const char *what)
{
    size_t count = test_count_findings(report, what);
    cr_assert_eq(count, 1, "expected one %s, got %zu in %s", what ? what : "finding", count,
                 test_json_dump(report));
    return test_finding(report, what, 0);
}

void test_check_blame(const json_t *found, const char *source_path, const char *marker,
                      const char *file, int line)
{
    const char *name = basename(source_path);
    int wanted = test_marker_line(source_path, marker);
    const char *blamed = json_string_value(test_json_at(found, "blame.file"));
    cr_assert(blamed && strcmp(basename(blamed), name) == 0 &&
                  json_integer_value(test_json_at(found, "blame.line")) == wanted,
              "%s:%d: expected blame on %s:%d, got %s", file, line, name, wanted,
              test_json_dump(test_json_at(found, "blame")));
}

void test_check_clean(test_result result, const char *file, int line)
{
    test_check_status(result, 0, file, line);
    cr_assert(json_is_true(test_json_at(result.report, "complete")) &&
                  test_count_findings(result.report, "error") == 0 &&
                  test_count_findings(result.report, "warning") == 0,
              "%s:%d: expected a clean, complete report, got:\n%s", file, line, result.err);
}
