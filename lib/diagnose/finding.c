#include "diagnose/finding.h"

#include <string.h>

#define KIND_ROW(name, value, word, severity) [value] = {word, FINDING_##severity},
static const struct {
    const char *name;
    finding_severity severity;
} kinds[] = {{"unknown", FINDING_NOTE}, TIDY_FINDING_LIST(KIND_ROW)};
#undef KIND_ROW

static size_t row_of(tidy_finding_kind kind)
{
    return (size_t)kind < COUNT_OF(kinds) ? (size_t)kind : 0;
}

const char *finding_kind_name(tidy_finding_kind kind)
{
    return kinds[row_of(kind)].name;
}

finding_severity finding_kind_severity(tidy_finding_kind kind)
{
    return kinds[row_of(kind)].severity;
}

const char *finding_severity_name(finding_severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

tidy_finding_kind finding_kind_parse(const char *name)
{
    size_t row = COUNT_OF(kinds) - 1;
    while (row > 0 && strcmp(name, kinds[row].name) != 0) row--;
    return (tidy_finding_kind)row;
}

bool finding_place_locate(const profile *evidence, finding_place place, stack_cursor *out_cursor)
{
    *out_cursor = stack_walk(&evidence->stacks, place.stack);
    while (stack_next(out_cursor) && out_cursor->position < place.position) continue;
    return out_cursor->position >= 0;
}

void finding_destroy(finding *found)
{
    mem_free(found->title);
    mem_free(found->hint);
    mem_free(found->forecast.sentence);
    for (size_t i = 0; i < found->details.count; i++) mem_free(found->details.items[i]);
    for (size_t i = 0; i < found->related.count; i++) mem_free(found->related.items[i].label);
    array_destroy(&found->details);
    array_destroy(&found->related);
    array_destroy(&found->sites);
    *found = (finding){0};
}

void finding_list_destroy(finding_list *findings)
{
    for (size_t i = 0; i < findings->all.count; i++) finding_destroy(&findings->all.items[i]);
    array_destroy(&findings->all);
    findings->failed = false;
}
