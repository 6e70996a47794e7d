#include "probes/tfjs/project.h"

#include <unistd.h>

void project_make(const char *folder)
{
    assert_status(test_run("cp", "-R", test_format("%s/%s/.", HERE, folder), test_folder()), 0);
    cr_assert_eq(chdir(test_folder()), 0);
    cr_assert_eq(symlink(ENGINES "/tfjs/node_modules", "node_modules"), 0);
}

json_t *project_only_finding(test_result run, const char *kind, const char *file,
                             const char *marker)
{
    size_t errors = test_count_findings(run.report, "error");
    cr_assert_eq(errors + test_count_findings(run.report, "warning"), 1, "%s", run.err);
    cr_assert(json_is_true(test_json_at(run.report, "complete")), "%s", run.err);
    assert_status(run, errors ? 23 : 0);
    json_t *found = test_only_finding(run.report, kind);
    assert_blames(found, test_path(file), marker);
    return found;
}

json_t *project_only_leak(test_result run, const char *file, const char *marker, int64_t tensors)
{
    json_t *leak = project_only_finding(run, "leak", file, marker);
    cr_assert_eq(test_json_integer(leak, "tensors"), tensors, "%s", run.err);
    return leak;
}
