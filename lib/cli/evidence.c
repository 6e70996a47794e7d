#include "cli/evidence.h"

#include <string.h>

#include "cli/output.h"
#include "cli/runs.h"
#include "record/reader.h"
#include "stack/symbols.h"

void evidence_resolve(evidence_set *set)
{
    if (set->profiles.count == 0) return;
    symbols *resolver = symbols_open();
    for (size_t i = 0; i < set->profiles.count; i++)
        symbols_resolve_all(resolver, &set->profiles.items[i].stacks);
    if (resolver) symbols_close(resolver);
}

static bool add_skip(profile_context *context, const char *pattern)
{
    for (size_t i = 0; i < context->skips.count; i++)
        if (strcmp(context->skips.items[i], pattern) == 0) return true;
    return array_push(&context->skips, pattern);
}

/* A bound from the command line replaces the program's own for the same pattern. */
static bool add_bound(profile_context *context, const options_bound *given)
{
    profile_bound bound = {given->pattern, given->max_bytes, given->max_tensors};
    bool replaced = false;
    for (size_t i = 0; i < context->bounds.count; i++) {
        if (strcmp(context->bounds.items[i].pattern, bound.pattern) != 0) continue;
        context->bounds.items[i] = bound;
        replaced = true;
    }
    return replaced || array_push(&context->bounds, bound);
}

static bool add_settings(profile_context *context, const options *settings)
{
    for (size_t i = 0; i < settings->skips.count; i++)
        if (!add_skip(context, settings->skips.items[i])) return false;
    for (size_t i = 0; i < settings->expects.count; i++)
        if (!add_bound(context, &settings->expects.items[i])) return false;
    return true;
}

void evidence_judge(const request *asked, evidence_set *set)
{
    bool applied = true;
    for (size_t i = 0; i < set->profiles.count; i++)
        if (!add_settings(&set->profiles.items[i].context, &asked->settings)) applied = false;
    report_build(set->profiles.items, set->profiles.count, &set->verdict);
    gate_apply(&asked->rules, &set->verdict);
    if (!applied) set->verdict.findings.failed = true;
}

bool evidence_load(const request *asked, evidence_set *out_set)
{
    *out_set = (evidence_set){0};
    text problem = {0};
    text remark = {0};
    bool loaded = record_read_paths(asked->operands.items, asked->operands.count,
                                    &out_set->profiles, &problem) &&
                  runs_select(asked, &out_set->profiles, &remark, &problem);
    if (loaded) {
        evidence_resolve(out_set);
        evidence_judge(asked, out_set);
        if (out_set->profiles.count == 0) text_add(&remark, "no recording or snapshot was found");
        if (remark.length) report_add_remark(&out_set->verdict, &remark);
    } else {
        output_problem("%s", text_string(&problem));
    }
    text_destroy(&remark);
    text_destroy(&problem);
    return loaded;
}

void evidence_destroy(evidence_set *set)
{
    report_destroy(&set->verdict);
    profile_list_destroy(&set->profiles);
}
