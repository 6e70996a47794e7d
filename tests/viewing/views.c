#include "viewing/views.h"

const char *views_record(const char *options, const char *const *words)
{
    const char *const *flags = WORDS("--options", test_format("skip=^make$:%s", options));
    test_result result = test_record_with(flags, (test_command){.words = words});
    cr_assert(result.status == 0 || result.status == 23, "%s", result.err);
    return result.recordings;
}

test_result views_run_linked(const char *options, const char *const *words)
{
    const char *variable = test_format("TIDYSCOPE_OPTIONS=skip=^make$:%s", options);
    return test_execute((test_command){.words = words, .environment = WORDS(variable)});
}

const char *views_render(const char *format, const char *path)
{
    test_result result = test_tidyscope("report", "--format", format, path);
    assert_status(result, 0);
    return result.out;
}

json_t *views_last(const json_t *value, const char *path)
{
    const json_t *list = test_json_at(value, path);
    cr_assert(json_array_size(list) > 0, "%s is empty", path);
    return json_array_get(list, json_array_size(list) - 1);
}
