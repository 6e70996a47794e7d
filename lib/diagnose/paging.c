/* `paging`: buffers keep moving between a device and the host, while the totals look level. */
#include <math.h>

#include "diagnose/level.h"

enum { OTHER_LINES_SHOWN = 4 };

typedef struct traffic {
    site_list sites; /* the one that moved the most first */
    double *bytes;   /* by interval */
    double *moves;   /* of the busiest site in each */
    uint64_t *curve;
    uint64_t total_moves;
    uint64_t most_bytes;
} traffic;

static bool add_site(const diagnosis *work, uint32_t number, traffic *paged)
{
    const profile_site *site = diagnosis_site(work, number);
    uint64_t bytes = 0;
    uint64_t moves = 0;
    for (size_t i = 0; i < site->samples.count; i++) {
        const profile_sample *sample = &site->samples.items[i];
        if (!sample->pagings) continue;
        size_t index = profile_interval_index(work->evidence, sample->interval);
        paged->bytes[index] += (double)sample->paged_bytes;
        paged->moves[index] = fmax(paged->moves[index], (double)sample->pagings);
        bytes += sample->paged_bytes;
        moves += sample->pagings;
    }
    if (moves == 0) return true;
    if (!array_push(&paged->sites, number)) return false;
    paged->total_moves += moves;
    if (bytes > paged->most_bytes) {
        *array_last(&paged->sites) = paged->sites.items[0];
        paged->sites.items[0] = number;
        paged->most_bytes = bytes;
    }
    return true;
}

static void describe(diagnosis *work, const traffic *paged, const level_trend *course)
{
    finding *found = diagnosis_add(work, TIDY_FINDING_PAGING);
    if (!found) return;
    diagnosis_set_sites(work, found, paged->sites.items, paged->sites.count);
    level_set_rate(course, found);
    found->occurrences = paged->total_moves;
    found->bytes = (uint64_t)course->window.amount;
    double moved = 0;
    for (size_t i = 0; i < work->evidence->intervals.count; i++)
        paged->curve[i] = (uint64_t)(moved += paged->bytes[i]);
    diagnosis_set_curve(found, "moved", paged->curve, work->evidence->intervals.count);

    text words = {0};
    text_add(&words, "buffers keep moving on and off their device, ");
    diagnosis_describe_rate(found, &words);
    found->title = diagnosis_take(work, &words);
    diagnosis_describe_tensors(found, paged->sites.count > 1, &words);
    text_add(&words,
             "; the tensor counters do not show it, but each move costs time and host memory");
    diagnosis_add_detail(work, found, &words);

    const profile_device *place =
        diagnosis_device(work, diagnosis_site(work, paged->sites.items[0])->device);
    if (place->limits.paging_threshold_bytes) {
        text_add_printable(&words, place->name);
        text_add(&words, " pages out whatever passes its threshold of ");
        text_add_bytes(&words, place->limits.paging_threshold_bytes);
        diagnosis_add_detail(work, found, &words);
    }
    for (size_t i = 1; i < paged->sites.count && found->related.count < OTHER_LINES_SHOWN; i++) {
        finding_related other = {
            .role = "merged",
            .place =
                blame_user(work->evidence, diagnosis_site(work, paged->sites.items[i])->stack)};
        diagnosis_relate(work, found, other, "also paged, from");
    }
    found->hint = diagnosis_copy(
        work, "raise the paging threshold above one step's working set, or make that "
              "smaller, so that these buffers can stay where they are used");
}

/* All the paging of a process has one cause, as a rule: too little room. */
void paging_find(diagnosis *work)
{
    size_t count = work->evidence->intervals.count;
    traffic paged = {.bytes = mem_new(count, sizeof(double)),
                     .moves = mem_new(count, sizeof(double)),
                     .curve = mem_new(count, sizeof(uint64_t))};
    bool whole = paged.bytes && paged.moves && paged.curve;
    for (size_t i = 0; whole && i < work->considered.count; i++)
        whole = add_site(work, work->considered.items[i], &paged);
    work->findings->failed |= !whole;
    if (whole && paged.sites.count) {
        level_trend course = level_judge(work, paged.bytes, paged.moves,
                                         work->live ? RISE_LIVE_ITERATIONS : RISE_ITERATIONS);
        if (course.window.verdict == RISE_STEADY) describe(work, &paged, &course);
    }
    array_destroy(&paged.sites);
    mem_free(paged.bytes);
    mem_free(paged.moves);
    mem_free(paged.curve);
}
