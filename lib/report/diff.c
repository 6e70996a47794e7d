/* Pairs the sites of two runs. A rebuild moves lines and addresses, so they are paired in rounds,
 * from the surest likeness to the loosest. */
#include "report/diff.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/blame.h"
#include "report/usage.h"

typedef enum likeness {
    SAME_BUILD_AND_LINES,
    SAME_CALLS, /* the same functions, with as many sites in both: they pair in order of line */
    SAME_LINES,
    SAME_CALLS_AND_SHAPE,
    SAME_FUNCTION, /* its callers have changed */
    LIKENESS_COUNT
} likeness;

enum { ORDERED_FRAMES = 8 };

typedef struct entry {
    diff_side side;
    int which;
    uint64_t keys[LIKENESS_COUNT];
    uint64_t key;   /* of this round */
    uint64_t build; /* of the user's code in its stack; 0 if that is not known */
    uint64_t lines[ORDERED_FRAMES];
    bool paired;
} entry;

typedef struct pairing {
    ARRAY(entry) entries;
    map builds[DIFF_SIDES];
    diff *changes;
    bool failed;
} pairing;

static uint64_t hash_shape(uint64_t seed, const profile_site *site)
{
    if (!site->tallies.count) return seed;
    const profile_shape *shape = &site->tallies.items[0].shape;
    seed = hash_text(seed, shape->dtype);
    return shape->rank > 0 ? hash_bytes(seed, shape->dims, (size_t)shape->rank * sizeof(int64_t))
                           : seed;
}

static entry describe(const profile *evidence, uint32_t number)
{
    const profile_site *site = &evidence->sites.items[number - 1];
    entry made = {.side = {.evidence = evidence, .site = number}};
    uint64_t calls =
        hash_text(hash_text(0, profile_get_device(evidence, site->device)->name), site->kernel);
    uint64_t lines = 0;
    size_t depth = 0;
    made.keys[SAME_FUNCTION] = calls;
    stack_cursor at;
    for (bool more = finding_place_locate(evidence, blame_user(evidence, site->stack), &at); more;
         more = stack_next(&at)) {
        if (depth && !blame_is_user(evidence, &at)) continue;
        const char *path = at.location.file ? at.location.file : at.module ? at.module->path : "";
        uint64_t line = at.location.line ? at.location.line : at.frame->offset;
        calls = hash_text(hash_text(calls, at.location.function), basename(path));
        lines = hash_mix(lines + line);
        if (at.module && *at.module->build_id)
            made.build = hash_text(made.build, at.module->build_id);
        if (depth == 0) made.keys[SAME_FUNCTION] = calls;
        if (depth < ORDERED_FRAMES) made.lines[depth] = line;
        depth++;
    }
    made.keys[SAME_CALLS] = calls;
    made.keys[SAME_LINES] = calls ^ lines;
    made.keys[SAME_BUILD_AND_LINES] = calls ^ lines ^ made.build;
    made.keys[SAME_CALLS_AND_SHAPE] = hash_shape(calls, site);
    return made;
}

static void note_builds(pairing *job, const profile *evidence, int which)
{
    for (size_t i = 0; i < evidence->stacks.modules.count; i++) {
        const char *build_id = evidence->stacks.modules.items[i].build_id;
        if (*build_id)
            job->failed |= !map_put(&job->builds[which], hash_text(0, build_id), 1, NULL);
    }
}

static void gather_process(pairing *job, const profile *evidence, int which, map *places)
{
    usage used;
    job->failed |= !usage_build(evidence, &used);
    note_builds(job, evidence, which);
    for (uint32_t site = 1; !job->failed && site <= evidence->sites.count; site++) {
        if (!evidence->sites.items[site - 1].samples.count) continue;
        entry made = describe(evidence, site);
        made.which = which;
        uint64_t place = map_get(places, made.keys[SAME_LINES]);
        if (!place) {
            place = job->entries.count + 1;
            job->failed = !array_push(&job->entries, made) ||
                          !map_put(places, made.keys[SAME_LINES], place, NULL);
        }
        if (job->failed) break;
        diff_figures *sum = &job->entries.items[place - 1].side.figures;
        sum->tensors += used.sites[site - 1].tensors;
        sum->bytes += used.sites[site - 1].bytes;
        sum->peak_bytes += used.sites[site - 1].most_bytes;
    }
    usage_destroy(&used);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key_side_and_line(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    if (a->paired != b->paired) return a->paired - b->paired;
    if (a->key != b->key) return compare(a->key, b->key);
    if (a->which != b->which) return a->which - b->which;
    for (size_t i = 0; i < ORDERED_FRAMES; i++)
        if (a->lines[i] != b->lines[i]) return compare(a->lines[i], b->lines[i]);
    return compare(a->side.site, b->side.site);
}

static void add_row(pairing *job, entry *first, entry *second)
{
    diff_row row = {0};
    row.sides[first->which] = first->side;
    if (second) row.sides[second->which] = second->side;
    first->paired = true;
    if (second) second->paired = true;
    if (memcmp(&row.sides[DIFF_OLD].figures, &row.sides[DIFF_NEW].figures, sizeof(diff_figures)) !=
        0)
        job->failed |= !array_push(&job->changes->rows, row);
}

/* Whether both sides ran the very same code at a site, whose lines then cannot have moved. */
static bool is_unmoved(const pairing *job, const entry *made)
{
    const profile *evidence = made->side.evidence;
    uint32_t stack = evidence->sites.items[made->side.site - 1].stack;
    for (stack_cursor at = stack_walk(&evidence->stacks, stack); stack_next(&at);)
        if (blame_is_user(evidence, &at) &&
            !(at.module && map_get(&job->builds[!made->which], hash_text(0, at.module->build_id))))
            return false;
    return made->build != 0;
}

static void pair_alike(pairing *job, likeness round)
{
    entry *all = job->entries.items;
    for (size_t i = 0; i < job->entries.count; i++) all[i].key = all[i].keys[round];
    if (all) qsort(all, job->entries.count, sizeof *all, by_key_side_and_line);
    while (job->entries.count && array_last(&job->entries)->paired) job->entries.count--;
    for (size_t first = 0, end = 0; first < job->entries.count; first = end) {
        size_t olds = 0;
        for (end = first; end < job->entries.count && all[end].key == all[first].key; end++)
            olds += all[end].which == DIFF_OLD;
        for (size_t i = first; 2 * olds == end - first && i < first + olds; i++)
            add_row(job, &all[i], &all[i + olds]);
    }
}

static void add_unpaired(pairing *job, bool only_unmoved)
{
    for (size_t i = 0; i < job->entries.count; i++) {
        entry *made = &job->entries.items[i];
        if (!made->paired && (!only_unmoved || is_unmoved(job, made))) add_row(job, made, NULL);
    }
}

static int by_growth(const void *left, const void *right)
{
    const diff_side *a = ((const diff_row *)left)->sides;
    const diff_side *b = ((const diff_row *)right)->sides;
#define GROWTH(figure)                                                                             \
    compare(b[DIFF_NEW].figures.figure + a[DIFF_OLD].figures.figure,                               \
            a[DIFF_NEW].figures.figure + b[DIFF_OLD].figures.figure)
    int orders[] = {GROWTH(bytes), GROWTH(tensors), GROWTH(peak_bytes),
                    compare(a[DIFF_NEW].site, b[DIFF_NEW].site)};
#undef GROWTH
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i]) return orders[i];
    return compare(a[DIFF_OLD].site, b[DIFF_OLD].site);
}

bool diff_build(const report *old, const report *new, diff *out_diff)
{
    *out_diff = (diff){.verdicts = {old, new}};
    pairing job = {.changes = out_diff};
    for (int which = DIFF_OLD; which < DIFF_SIDES; which++) {
        map places = {0};
        for (size_t i = 0; i < out_diff->verdicts[which]->profile_count; i++)
            gather_process(&job, &out_diff->verdicts[which]->profiles[i], which, &places);
        map_destroy(&places);
    }
    pair_alike(&job, SAME_BUILD_AND_LINES);
    add_unpaired(&job, true);
    for (likeness round = SAME_CALLS; round < LIKENESS_COUNT; round++) pair_alike(&job, round);
    add_unpaired(&job, false);
    if (out_diff->rows.count > 1)
        qsort(out_diff->rows.items, out_diff->rows.count, sizeof(diff_row), by_growth);
    for (int which = DIFF_OLD; which < DIFF_SIDES; which++) map_destroy(&job.builds[which]);
    array_destroy(&job.entries);
    return !job.failed;
}

void diff_destroy(diff *changes)
{
    array_destroy(&changes->rows);
}
