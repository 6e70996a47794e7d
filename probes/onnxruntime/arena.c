#include "onnxruntime/arena.h"

#include <stdlib.h>
#include <tidyscope/device.h>
#include <tidyscope/note.h>

#include "common/interpose.h"
#include "common/lock.h"
#include "common/table.h"
#include "onnxruntime/attach.h"

/* Asking costs as much as a tiny run, so the gap grows as history's intervals do. */
enum { FIRST_RUNS = 256, LEAST_GAP_RUNS = 64, MOST_GAP_RUNS = 1024, INTERVALS = 128 };

typedef struct arena {
    probe_entry session;
    _Atomic uint64_t pool;
    uint64_t runs;
    uint64_t due_run;
} arena;

static probe_table arenas;
PROBE_LOCK(guard)

static arena *add(const OrtSession *session)
{
    arena *made = calloc(1, sizeof *made);
    if (!made) return NULL;
    made->session.key = session;
    if (!probe_table_add(&arenas, &made->session)) {
        free(made);
        return NULL;
    }
    return made;
}

/* The allocator is held only for the question, since it would keep the arena alive. */
static bool ask(const OrtSession *session, uint64_t *out_reserved_bytes)
{
    OrtMemoryInfo *memory = NULL;
    OrtAllocator *allocator = NULL;
    OrtKeyValuePairs *figures = NULL;
    bool told = ort_ok(ort.CreateCpuMemoryInfo(ORT_ARENA_ALLOCATOR, ORT_DEFAULT_MEMORY, &memory)) &&
                ort_ok(ort.CreateAllocator(session, memory, &allocator)) &&
                ort_ok(ort.AllocatorGetStats(allocator, &figures));
    const char *total = told ? ort.GetKeyValue(figures, "TotalAllocated") : NULL;
    if (total) *out_reserved_bytes = strtoull(total, NULL, 10);
    if (figures) ort.ReleaseKeyValuePairs(figures);
    if (allocator) ort.ReleaseAllocator(allocator);
    if (memory) ort.ReleaseMemoryInfo(memory);
    return total != NULL;
}

static bool count_run(arena *session)
{
    uint64_t run = session->runs++;
    if (run < session->due_run) return false;
    uint64_t gap = run / INTERVALS;
    if (gap < LEAST_GAP_RUNS) gap = run < FIRST_RUNS ? 1 : LEAST_GAP_RUNS;
    session->due_run = run + (gap < MOST_GAP_RUNS ? gap : MOST_GAP_RUNS);
    return true;
}

void arena_after_run(const OrtSession *session, bool failed)
{
    if (!ort.AllocatorGetStats || !session) return;
    PROBE_KEEP_ERRNO;
    guard_take();
    arena *found = probe_table_find(&arenas, session);
    if (!found) found = add(session);
    bool due = found && count_run(found);
    guard_drop();

    /* No thread may release a session while another runs it, so `found` stays valid. */
    uint64_t reserved_bytes = 0;
    if (!found || !(failed || due) || !ask(session, &reserved_bytes)) return;
    uint64_t id = found->pool;
    if (!id) {
        tidy_pool made = tidy_pool_new("ONNX Runtime arena", tidy_device_host());
        if (atomic_compare_exchange_strong(&found->pool, &id, made.id)) id = made.id;
        else tidy_pool_dispose(made);
    }
    tidy_pool_set_reserved((tidy_pool){id}, reserved_bytes);
}

void arena_forget(const OrtSession *session)
{
    PROBE_KEEP_ERRNO;
    guard_take();
    arena *found = probe_table_take(&arenas, session);
    guard_drop();
    if (found && found->pool) tidy_pool_dispose((tidy_pool){found->pool});
    free(found);
}
