/* `kernel-leak`: a kernel left more behind than its outputs. */
#include <string.h>

#include "diagnose/diagnosis.h"

static uint64_t line_of(const profile *evidence, const profile_event *event)
{
    return blame_place_hash(evidence, blame_innermost(evidence, event->origin_stack));
}

/* One kernel's fault is one finding, whoever calls the kernel. */
static bool same_fault(const profile *evidence, const profile_event *a, const profile_event *b)
{
    return a->kind == b->kind && !a->kernel == !b->kernel &&
           (!a->kernel || strcmp(a->kernel, b->kernel) == 0) &&
           line_of(evidence, a) == line_of(evidence, b);
}

static uint64_t leaked_at(const profile *evidence, uint32_t site)
{
    uint64_t tensors = 0;
    for (size_t i = 0; i < evidence->events.count; i++) {
        const profile_event *event = &evidence->events.items[i];
        if (event->kind == TIDY_FINDING_KERNEL_LEAK && event->site == site)
            tensors += event->tensors;
    }
    return tensors;
}

/* A site that also makes the kernel's outputs may leak those too, which is the caller's fault. */
void kernel_leak_excuse_sites(diagnosis *work)
{
    for (size_t i = 0; i < work->evidence->events.count; i++) {
        const profile_event *event = &work->evidence->events.items[i];
        if (event->kind != TIDY_FINDING_KERNEL_LEAK || !event->site) continue;
        uint64_t live = profile_site_now(diagnosis_site(work, event->site)).tensors;
        if (live < leaked_at(work->evidence, event->site) + RISE_ITERATIONS)
            work->explained[event->site] = true;
    }
}

static void add_event(diagnosis *work, const profile_event *event, finding *found)
{
    found->tensors += event->tensors;
    found->bytes += event->bytes;
    found->occurrences += event->count;
    if (event->site) work->findings->failed |= !array_push(&found->sites, event->site);
}

static void describe(diagnosis *work, const profile_event *event, finding *found)
{
    found->event = event;
    found->since_interval = event->interval;
    found->blame =
        blame_innermost(work->evidence, event->origin_stack ? event->origin_stack : event->stack);
    found->device = event->device ? diagnosis_device(work, event->device)->name : NULL;
    found->kernel = event->kernel;
    found->scope = event->scope;
    found->shape = event->shape;

    text words = {0};
    text_add_printable(&words, event->kernel ? event->kernel : "a kernel");
    text_add(&words, " left behind ");
    diagnosis_describe_amount(found, &words);
    found->title = diagnosis_take(work, &words);
    text_add_shape(&words, event->shape.dtype ? event->shape.dtype : "a tensor", event->shape.rank,
                   event->shape.dims);
    text_add(&words, " is still live at the kernel's end, and is neither an output nor kept");
    diagnosis_add_detail(work, found, &words);
    found->hint =
        diagnosis_copy(work, "dispose of it before the kernel ends, or list it among the outputs");
}

void kernel_leak_find(diagnosis *work)
{
    const profile *evidence = work->evidence;
    size_t first_finding = work->findings->all.count;
    for (size_t i = 0; i < evidence->events.count; i++) {
        const profile_event *event = &evidence->events.items[i];
        if (event->kind != TIDY_FINDING_KERNEL_LEAK) continue;
        size_t at = first_finding;
        while (at < work->findings->all.count &&
               !same_fault(evidence, work->findings->all.items[at].event, event))
            at++;
        finding *found = at < work->findings->all.count ? &work->findings->all.items[at]
                                                        : diagnosis_add(work, event->kind);
        if (!found) continue;
        if (!found->event) found->event = event;
        add_event(work, event, found);
    }
    for (size_t at = first_finding; at < work->findings->all.count; at++)
        describe(work, work->findings->all.items[at].event, &work->findings->all.items[at]);
}
