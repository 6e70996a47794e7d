/* `misuse`: the program broke a rule of the API, or of its engine. */
#include <string.h>

#include "diagnose/diagnosis.h"

static uint64_t line_of(const profile *evidence, uint32_t stack)
{
    return blame_place_hash(evidence, blame_user(evidence, stack));
}

static bool same_mistake(const profile *evidence, const profile_event *a, const profile_event *b)
{
    return strcmp(a->hint ? a->hint : "", b->hint ? b->hint : "") == 0 &&
           line_of(evidence, a->stack) == line_of(evidence, b->stack) &&
           line_of(evidence, a->origin_stack) == line_of(evidence, b->origin_stack);
}

static void describe(diagnosis *work, const profile_event *event, finding *found)
{
    const profile *evidence = work->evidence;
    found->event = event;
    found->since_interval = event->interval;
    found->blame = blame_user(evidence, event->stack ? event->stack : event->origin_stack);
    found->device = event->device ? diagnosis_device(work, event->device)->name : NULL;
    found->kernel = event->kernel;
    found->scope = event->scope;
    found->shape = event->shape;

    text words = {0};
    text_add_printable(&words, event->message ? event->message : "the API was misused");
    found->title = diagnosis_take(work, &words);
    if (event->hint) {
        text_add_printable(&words, event->hint);
        found->hint = diagnosis_take(work, &words);
    }
    /* A tensor's misuse has no scope or kernel unless it also has a device: the tensor is gone. */
    bool of_scope = (event->scope || event->kernel) && !event->device;
    finding_related origin = {.role = of_scope ? "began" : "created",
                              .place = blame_user(evidence, event->origin_stack)};
    if (event->stack)
        diagnosis_relate(work, found, origin, of_scope ? "it began at" : "it was made at");
    finding_related disposal = {.role = "disposed",
                                .place = blame_user(evidence, event->disposal_stack)};
    diagnosis_relate(work, found, disposal, "it was disposed of at");
}

void misuse_find(diagnosis *work)
{
    const profile *evidence = work->evidence;
    size_t first_finding = work->findings->all.count;
    for (size_t i = 0; i < evidence->events.count; i++) {
        const profile_event *event = &evidence->events.items[i];
        if (event->kind != TIDY_FINDING_MISUSE) continue;
        size_t at = first_finding;
        while (at < work->findings->all.count &&
               !same_mistake(evidence, work->findings->all.items[at].event, event))
            at++;
        bool known = at < work->findings->all.count;
        finding *found = known ? &work->findings->all.items[at] : diagnosis_add(work, event->kind);
        if (!found) continue;
        if (!known) describe(work, event, found);
        found->occurrences += event->count;
    }
}
