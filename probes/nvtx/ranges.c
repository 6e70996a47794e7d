/* NVTX ranges, as labels. */
#include <pthread.h>
#include <stdlib.h>
#include <tidyscope/probe.h>
#include <tidyscope/scope.h>
#include <tidyscope/task.h>

#include "common/interpose.h"
#include "common/table.h"
#include "nvtx/names.h"

/* Each module of the program calls it at its first use of NVTX. */
PROBE_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

typedef enum range_state { RANGE_OPEN, RANGE_ENDED, RANGE_ORPHANED } range_state;

/* A label can be ended only on the task that began it. So a range that ends anywhere else is
 * marked, and its label goes at that task's next NVTX call. */
typedef struct range {
    probe_entry entry; /* the id of a started range; NULL for a pushed one */
    nvtxDomainHandle_t domain;
    tidy_label label;
    tidy_task task;
    _Atomic range_state state;
    struct range *next;
} range;

static _Thread_local range *ranges; /* the newest first */
static probe_table started;
static pthread_key_t exit_key;

static void sweep(void)
{
    tidy_task task = tidy_task_current();
    for (range **at = &ranges; *at;) {
        range *found = *at;
        if (found->state != RANGE_ENDED || found->task.id != task.id) {
            at = &found->next;
            continue;
        }
        *at = found->next;
        if (found->label.id) tidy_label_end(found->label);
        free(found);
    }
}

/* A started range may yet be ended by another thread, which then frees it. */
static void leave_thread(void *unused)
{
    (void)unused;
    while (ranges) {
        range *left = ranges;
        ranges = left->next;
        if (!left->entry.key || atomic_exchange(&left->state, RANGE_ORPHANED) == RANGE_ENDED)
            free(left);
    }
}

static range *begin(nvtxDomainHandle_t domain, const void *id, const char *name)
{
    sweep();
    range *fresh = malloc(sizeof *fresh);
    if (!fresh) return NULL;
    *fresh = (range){{id}, domain, tidy_label_begin(name), tidy_task_current(), RANGE_OPEN, ranges};
    if (!ranges) (void)pthread_setspecific(exit_key, &ranges);
    ranges = fresh;
    return fresh;
}

static bool is_pushed(const range *found, nvtxDomainHandle_t domain)
{
    return !found->entry.key && found->domain == domain && found->state == RANGE_OPEN;
}

static int depth_of(nvtxDomainHandle_t domain)
{
    int depth = 0;
    for (const range *at = ranges; at; at = at->next) depth += is_pushed(at, domain);
    return depth;
}

static int push(nvtxDomainHandle_t domain, const char *name)
{
    PROBE_KEEP_ERRNO;
    return begin(domain, NULL, name) ? depth_of(domain) - 1 : -1;
}

static int NVTX_API domain_pop(nvtxDomainHandle_t domain)
{
    PROBE_KEEP_ERRNO;
    range *found = ranges;
    while (found && !is_pushed(found, domain)) found = found->next;
    if (!found) return -1;
    found->state = RANGE_ENDED;
    sweep();
    return depth_of(domain);
}

static nvtxRangeId_t start(const char *name)
{
    static _Atomic uintptr_t last_id;
    PROBE_KEEP_ERRNO;
    uintptr_t id = ++last_id;
    range *fresh = begin(NULL, (const void *)id, name);
    if (!fresh) return 0;
    names_lock();
    if (!probe_table_add(&started, &fresh->entry)) fresh->state = RANGE_ENDED;
    names_unlock();
    return id;
}

static void NVTX_API end(nvtxRangeId_t id)
{
    PROBE_KEEP_ERRNO;
    names_lock();
    range *found = probe_table_take(&started, (const void *)(uintptr_t)id);
    names_unlock();
    if (found && atomic_exchange(&found->state, RANGE_ENDED) == RANGE_ORPHANED) free(found);
    sweep();
}

static const char *name_of(const nvtxEventAttributes_t *event, name_buffer *buffer)
{
    return event ? names_read(event->messageType, event->message, buffer) : NULL;
}

static int NVTX_API domain_push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    name_buffer buffer;
    return push(domain, name_of(event, &buffer));
}

static int NVTX_API push_event(const nvtxEventAttributes_t *event)
{
    return domain_push(NULL, event);
}

static int NVTX_API push_narrow(const char *name)
{
    return push(NULL, name);
}

static int NVTX_API push_wide(const wchar_t *name)
{
    name_buffer buffer;
    return push(NULL, names_narrow(name, &buffer));
}

static int NVTX_API pop(void)
{
    return domain_pop(NULL);
}

static nvtxRangeId_t NVTX_API start_event(const nvtxEventAttributes_t *event)
{
    name_buffer buffer;
    return start(name_of(event, &buffer));
}

static nvtxRangeId_t NVTX_API start_wide(const wchar_t *name)
{
    name_buffer buffer;
    return start(names_narrow(name, &buffer));
}

static nvtxRangeId_t NVTX_API domain_start(nvtxDomainHandle_t domain,
                                           const nvtxEventAttributes_t *event)
{
    (void)domain;
    return start_event(event);
}

static void NVTX_API domain_end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    (void)domain;
    end(id);
}

static nvtxDomainHandle_t NVTX_API open_narrow(const char *name)
{
    PROBE_KEEP_ERRNO;
    return (nvtxDomainHandle_t)names_keep(name);
}

static nvtxDomainHandle_t NVTX_API open_wide(const wchar_t *name)
{
    name_buffer buffer;
    return open_narrow(names_narrow(name, &buffer));
}

static nvtxStringHandle_t NVTX_API register_narrow(nvtxDomainHandle_t domain, const char *text)
{
    (void)domain;
    return (nvtxStringHandle_t)open_narrow(text);
}

static nvtxStringHandle_t NVTX_API register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
    (void)domain;
    return (nvtxStringHandle_t)open_wide(text);
}

#define HOOK(module, name, function)                                                               \
    {                                                                                              \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)(function)      \
    }

static const struct {
    NvtxCallbackModule module;
    unsigned slot;
    NvtxFunctionPointer function;
} hooks[] = {
    HOOK(CORE, RangePushEx, push_event),
    HOOK(CORE, RangePushA, push_narrow),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE, RangeStartEx, start_event),
    HOOK(CORE, RangeStartA, start),
    HOOK(CORE, RangeStartW, start_wide),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE2, DomainRangePushEx, domain_push),
    HOOK(CORE2, DomainRangePop, domain_pop),
    HOOK(CORE2, DomainRangeStartEx, domain_start),
    HOOK(CORE2, DomainRangeEnd, domain_end),
    HOOK(CORE2, DomainCreateA, open_narrow),
    HOOK(CORE2, DomainCreateW, open_wide),
    HOOK(CORE2, DomainRegisterStringA, register_narrow),
    HOOK(CORE2, DomainRegisterStringW, register_wide),
};

static bool ready;

static void prepare(void)
{
    ready = pthread_key_create(&exit_key, leave_thread) == 0;
    if (ready) tidy_probe_report("nvtx", TIDY_COVERAGE_FULL, "NVTX 3");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    PROBE_KEEP_ERRNO;
    pthread_once(&once, prepare);
    const NvtxExportTableCallbacks *callbacks = ready ? get_table(NVTX_ETID_CALLBACKS) : NULL;
    if (!callbacks) return 0;
    for (size_t i = 0; i < sizeof hooks / sizeof hooks[0]; i++) {
        NvtxFunctionTable table = NULL;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(hooks[i].module, &table, &size) &&
            hooks[i].slot < size && table[hooks[i].slot])
            *table[hooks[i].slot] = hooks[i].function;
    }
    return 1;
}
