#include "report/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/blame.h"

enum { MAX_RANGES_SHOWN = 16 };

/* Hosts may keep a program in different folders, and ranks use different devices. */
static uint64_t identity_of(const finding *found)
{
    uint64_t hash = hash_text(hash_text((uint64_t)found->ruling << 8 | found->kind, found->cause),
                              found->kernel);
    stack_cursor at;
    if (!finding_place_locate(found->evidence, found->blame, &at)) return hash;
    hash = hash_text(hash, at.location.function);
    if (at.location.file) return hash_text(hash + at.location.line, basename(at.location.file));
    return hash_text(hash + at.frame->offset, at.module ? basename(at.module->path) : NULL);
}

/* One process may have several findings on one line: its Nth joins the others' Nth. */
static bool find_key(const finding *found, map *counts, uint64_t *out_key)
{
    uint64_t identity = identity_of(found);
    uint64_t own = identity ^ hash_mix((uintptr_t)found->evidence);
    uint64_t nth = map_get(counts, own) + 1;
    *out_key = identity + hash_mix(nth);
    return map_put(counts, own, nth, NULL);
}

void ranks_merge(finding_list *findings)
{
    map counts = {0};
    map firsts = {0};
    size_t kept = 0;
    for (size_t i = 0; i < findings->all.count; i++) {
        finding found = findings->all.items[i];
        uint64_t key = 0;
        uint64_t first = find_key(&found, &counts, &key) ? map_get(&firsts, key) : 0;
        if (first && array_push(&findings->all.items[first - 1].repeats, found)) continue;
        findings->all.items[kept++] = found;
        /* Without memory it is only left unmerged. */
        if (!first) (void)map_put(&firsts, key, kept, NULL);
    }
    findings->all.count = kept;
    map_destroy(&firsts);
    map_destroy(&counts);
}

static int by_value(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

void ranks_tidy(rank_list *ranks)
{
    if (ranks->count > 1) qsort(ranks->items, ranks->count, sizeof(int), by_value);
    size_t kept = 0;
    for (size_t i = 0; i < ranks->count; i++)
        if (!kept || ranks->items[kept - 1] != ranks->items[i])
            ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}

bool ranks_of(const finding *found, rank_list *out_ranks)
{
    *out_ranks = (rank_list){0};
    for (size_t i = 0; i <= found->repeats.count; i++) {
        int rank = finding_occurrence(found, i)->evidence->process.rank;
        if (rank >= 0 && !array_push(out_ranks, rank)) return false;
    }
    ranks_tidy(out_ranks);
    return true;
}

void ranks_describe(const rank_list *ranks, text *out_text)
{
    text_add(out_text, ranks->count == 1 ? "rank " : "ranks ");
    size_t at = 0;
    for (int shown = 0; at < ranks->count && shown < MAX_RANGES_SHOWN; shown++, at++) {
        size_t first = at;
        while (at + 1 < ranks->count && ranks->items[at + 1] - 1 == ranks->items[at]) at++;
        text_format(out_text, "%s%d", shown ? ", " : "", ranks->items[first]);
        if (at > first) text_format(out_text, "-%d", ranks->items[at]);
    }
    if (at < ranks->count) text_format(out_text, " and %zu more", ranks->count - at);
}
