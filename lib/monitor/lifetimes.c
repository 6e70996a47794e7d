#include "monitor/lifetimes.h"

#include "ledger/context.h"
#include "ledger/dtypes.h"
#include "ledger/history.h"
#include "ledger/names.h"
#include "ledger/ring.h"

typedef struct pairing {
    profile *history;
    map open; /* a live tensor's place among the lifetimes, from 1 */
    uint64_t first_ns;
    bool failed;
} pairing;

static void pair_event(const ring_event *event, void *context)
{
    pairing *job = context;
    profile *history = job->history;
    if (job->failed) return;
    uint64_t time_ns = history_time_of(event->time_ns);
    if (!history->lifetimes.count) job->first_ns = time_ns;
    uint64_t place = event->birth ? 0 : map_remove(&job->open, event->tensor);
    if (place) {
        profile_lifetime *life = &history->lifetimes.items[place - 1];
        life->died_ns = time_ns > life->born_ns ? time_ns : life->born_ns;
        life->live = false;
        return;
    }
    profile_lifetime life = {.site = history_site(event->site_key),
                             .scope = names_text(event->path),
                             .bytes = event->bytes,
                             .born_ns = event->birth ? time_ns : job->first_ns,
                             .died_ns = event->birth ? 0 : time_ns,
                             .born_earlier = !event->birth,
                             .live = event->birth};
    profile_shape shape = {dtypes_name(event->dtype), event->rank, (int64_t *)event->dims};
    job->failed = !array_reserve(&history->lifetimes, history->lifetimes.count + 1) ||
                  !profile_shape_copy(&shape, &life.shape);
    if (job->failed) return;
    history->lifetimes.items[history->lifetimes.count++] = life;
    if (event->birth)
        job->failed = !map_put(&job->open, event->tensor, history->lifetimes.count, NULL);
}

void lifetimes_gather(profile *history)
{
    pairing job = {.history = history};
    profile_clear_lifetimes(history);
    ring_each(pair_event, &job);
    map_destroy(&job.open);
    if (!job.failed) return;
    profile_clear_lifetimes(history);
    context_add_remark(history, "there was no memory to list the tensors' lifetimes");
}
