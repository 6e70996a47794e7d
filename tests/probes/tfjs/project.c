#include "probes/tfjs/project.h"

#include <unistd.h>

void project_make(const char *folder)
{
    assert_status(test_run("cp", "-R", test_format("%s/%s/.", HERE, folder), test_folder()), 0);
    cr_assert_eq(chdir(test_folder()), 0);
    cr_assert_eq(symlink(ENGINES "/tfjs/node_modules", "node_modules"), 0);
}

json_t *project_only_leak(test_result run, const char *file, const char *marker, int64_t tensors)
{
    assert_status(run, 23);
    cr_assert(json_is_true(test_json_at(run.report, "complete")), "%s", run.err);
    json_t *leak = test_only_finding(run.report, "error");
    cr_assert_str_eq(test_json_text(leak, "kind"), "leak");
    assert_blames(leak, test_path(file), marker);
    cr_assert_eq(test_json_integer(leak, "tensors"), tensors, "%s", run.err);
    return leak;
}
