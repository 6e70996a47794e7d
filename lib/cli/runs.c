#include "cli/runs.h"

#include <string.h>

enum { MAX_NAMED_RUNS = 8 };

/* The processes of one run in one folder. */
typedef struct run_group {
    const char *id;
    const char *path; /* of one of them */
    uint64_t start_unix_ns;
    bool kept;
} run_group;

typedef ARRAY(run_group) run_groups;

static bool same_folder(const char *a, const char *b)
{
    size_t length = (size_t)(basename(a) - a);
    return length == (size_t)(basename(b) - b) && strncmp(a, b, length) == 0;
}

static run_group *find_group(const run_groups *groups, const profile *evidence)
{
    for (size_t i = 0; i < groups->count; i++)
        if (strcmp(groups->items[i].id, evidence->process.run) == 0 &&
            same_folder(groups->items[i].path, evidence->source_path))
            return &groups->items[i];
    return NULL;
}

static bool is_grouped(const request *asked, const profile *evidence)
{
    if (!evidence->process.run || !evidence->source_path) return false;
    for (size_t i = 0; !asked->run_id && i < asked->operands.count; i++)
        if (strcmp(asked->operands.items[i], evidence->source_path) == 0) return false;
    return true;
}

static bool gather(const request *asked, const profile_list *profiles, run_groups *out_groups)
{
    for (size_t i = 0; i < profiles->count; i++) {
        const profile *evidence = &profiles->items[i];
        if (!is_grouped(asked, evidence)) continue;
        run_group fresh = {evidence->process.run, evidence->source_path,
                           evidence->process.start_unix_ns, false};
        run_group *group = find_group(out_groups, evidence);
        if (!group && !array_push(out_groups, fresh)) return false;
        if (group && fresh.start_unix_ns < group->start_unix_ns) *group = fresh;
    }
    return true;
}

static bool is_latest(const run_groups *groups, const run_group *group)
{
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].start_unix_ns > group->start_unix_ns &&
            same_folder(groups->items[i].path, group->path))
            return false;
    return true;
}

/* Returns how many are kept. */
static size_t choose(const request *asked, run_groups *groups)
{
    size_t kept = 0;
    for (size_t i = 0; i < groups->count; i++) {
        run_group *group = &groups->items[i];
        group->kept =
            asked->run_id ? strcmp(group->id, asked->run_id) == 0 : is_latest(groups, group);
        kept += group->kept;
    }
    return kept;
}

static void name_left_out(const run_groups *groups, text *out_text)
{
    size_t count = 0;
    for (size_t i = 0; i < groups->count; i++) {
        if (groups->items[i].kept || ++count > MAX_NAMED_RUNS) continue;
        if (count > 1) text_add(out_text, ", ");
        text_add_printable(out_text, groups->items[i].id);
    }
    if (count > MAX_NAMED_RUNS) text_format(out_text, " and %zu more", count - MAX_NAMED_RUNS);
}

static bool is_kept(const request *asked, const run_groups *groups, const profile *evidence)
{
    return is_grouped(asked, evidence) ? find_group(groups, evidence)->kept : !asked->run_id;
}

/* The groups borrow texts from the profiles, so none is destroyed until all are sorted. */
static void drop_left_out(const request *asked, const run_groups *groups, profile_list *profiles)
{
    size_t kept = 0;
    for (size_t i = 0; i < profiles->count; i++) {
        profile evidence = profiles->items[i];
        if (!is_kept(asked, groups, &evidence)) continue;
        profiles->items[i] = profiles->items[kept];
        profiles->items[kept++] = evidence;
    }
    for (; profiles->count > kept; profiles->count--) profile_destroy(array_last(profiles));
}

bool runs_select(const request *asked, profile_list *profiles, text *out_remark, text *out_problem)
{
    if (asked->all_runs) return true;
    run_groups groups = {0};
    bool right = gather(asked, profiles, &groups);
    size_t kept = choose(asked, &groups);
    if (!right) {
        text_add(out_problem, "out of memory");
    } else if (asked->run_id && kept == 0) {
        text_format(out_problem, "there is no run '%s'%s", asked->run_id,
                    groups.count ? "; there are: " : "");
        name_left_out(&groups, out_problem);
        right = false;
    } else if (kept < groups.count) {
        text_add(out_remark, "left out ");
        text_add_count(out_remark, groups.count - kept,
                       asked->run_id ? "other run" : "earlier run");
        text_add(out_remark, " (");
        name_left_out(&groups, out_remark);
        text_add(out_remark, "); choose with --run-id ID or --all-runs");
    }
    if (right) drop_left_out(asked, &groups, profiles);
    array_destroy(&groups);
    return right;
}
