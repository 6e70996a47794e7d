/* The driver's double: start-up, contexts, injected errors and the way to CUPTI. */
#include "gpu/doubles/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void (*driver_listener)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st contexts[CARDS] = {{.card = 0}, {.card = 1}};
static _Atomic pid_t started_in;
static const char *failing_function;
static CUresult failure;
static CUresult sticky;
static void (*_Atomic next_interruption)(void);
static unsigned waits;
static unsigned calls;

static _Thread_local CUcontext current[8];
static _Thread_local size_t depth;
static _Thread_local bool in_callback;

void double_fail(const char *function, CUresult result)
{
    failing_function = function;
    failure = result;
}

void double_interrupt(void (*interruption)(void))
{
    next_interruption = interruption;
}

unsigned double_waits(void)
{
    return waits;
}

unsigned double_calls(void)
{
    return calls;
}

void driver_count_wait(void)
{
    waits++;
}

void driver_abort(const char *why)
{
    fprintf(stderr, "the driver's double: %s\n", why);
    abort();
}

/* Nothing is freed, and all stays reachable. */
void *driver_new(size_t size_bytes)
{
    static void *newest;
    void **made = calloc(1, 16 + size_bytes);
    if (!made) driver_abort("out of memory");
    *made = newest;
    newest = (void *)made;
    return (char *)made + 16;
}

CUcontext driver_context(void)
{
    return depth ? current[depth - 1] : NULL;
}

void double_emit(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    in_callback = true;
    if (driver_listener) driver_listener(domain, id, data);
    in_callback = false;
}

void driver_nest(CUpti_CallbackId id, const char *name, const void *parameters)
{
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data = {.functionName = name,
                               .functionParams = parameters,
                               .functionReturnValue = &result,
                               .context = driver_context()};
    double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    data.callbackSite = CUPTI_API_EXIT;
    double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

static CUresult admit(const char *name, bool needs_context)
{
    calls++;
    if (failing_function && strcmp(failing_function, name) == 0) {
        failing_function = NULL;
        if (failure == CUDA_ERROR_ILLEGAL_ADDRESS) sticky = failure;
        return failure;
    }
    if (!needs_context) return CUDA_SUCCESS;
    if (!driver_context()) return CUDA_ERROR_INVALID_CONTEXT;
    return driver_context()->active ? sticky : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult driver_call(CUpti_CallbackId id, const char *name, const void *parameters,
                     driver_body *body, bool needs_context)
{
    if (in_callback) driver_abort("a CUDA call was made inside a callback");
    if (!started_in) return CUDA_ERROR_NOT_INITIALIZED;
    if (started_in != getpid()) driver_abort("a CUDA call was made in a forked child");
    CUresult result = CUDA_ERROR_UNKNOWN;
    uint64_t correlation = 0;
    CUpti_CallbackData data = {.functionName = name,
                               .functionParams = parameters,
                               .functionReturnValue = &result,
                               .symbolName = streams_symbol(id, parameters),
                               .context = driver_context(),
                               .correlationData = &correlation};
    double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    pthread_mutex_lock(&guard);
    result = admit(name, needs_context);
    if (result == CUDA_SUCCESS) result = body(parameters);
    pthread_mutex_unlock(&guard);
    void (*interruption)(void) = atomic_exchange(&next_interruption, NULL);
    if (interruption) interruption();
    data.callbackSite = CUPTI_API_EXIT;
    double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    return result;
}

static void start(void)
{
    /* As the real one holds /dev/nvidia-uvm. */
    (void)memfd_create("nvidia-uvm", MFD_CLOEXEC);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *tool = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    void *address = tool ? dlsym(tool, "InitializeInjection") : NULL;
    int (*initialize)(void) = NULL;
    memcpy((void *)&initialize, (void *)&address, sizeof address);
    if (initialize && initialize() != 1) driver_abort("the injection failed");
    started_in = getpid();
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    if (in_callback) driver_abort("a CUDA call was made inside a callback");
    *name = error == CUDA_ERROR_NOT_PERMITTED ? "CUDA_ERROR_NOT_PERMITTED" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_ANYWHERE(cuDeviceGetCount, (int *count), (count))
{
    *given->count = CARDS;
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuDeviceGet, (CUdevice * device, int ordinal), (device, ordinal))
{
    *given->device = given->ordinal;
    return (unsigned)given->ordinal < CARDS ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

DRIVER_ANYWHERE(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
                (value, attribute, device))
{
    *given->pi = !getenv("DOUBLE_NO_POOLS");
    return given->attrib == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED ? CUDA_SUCCESS
                                                                       : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_ANYWHERE(cuDeviceTotalMem_v2, (size_t * bytes, CUdevice device), (bytes, device))
{
    *given->bytes = CARD_BYTES;
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device))
{
    static unsigned long long last_id;
    if ((unsigned)given->dev >= CARDS) return CUDA_ERROR_INVALID_DEVICE;
    CUcontext primary = *given->pctx = &contexts[given->dev];
    if (!primary->active) primary->id = ++last_id;
    primary->active = true;
    primary->references++;
    return CUDA_SUCCESS;
}

static CUresult reset(CUcontext primary)
{
    if (!primary->active) return CUDA_SUCCESS;
    streams_wait_for_all();
    double_emit(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                &(CUpti_ResourceData){.context = primary});
    memory_reset(primary->card);
    primary->active = false;
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device))
{
    return reset(&contexts[given->dev]);
}

DRIVER_ANYWHERE(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (device))
{
    return --contexts[given->dev].references == 0 ? reset(&contexts[given->dev]) : CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuCtxGetId, (CUcontext context, unsigned long long *id), (context, id))
{
    *given->ctxId = given->ctx->id;
    return given->ctx->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

DRIVER_ANYWHERE(cuCtxPushCurrent_v2, (CUcontext context), (context))
{
    if (depth == sizeof current / sizeof current[0]) driver_abort("contexts are never popped");
    current[depth++] = given->ctx;
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuCtxPopCurrent_v2, (CUcontext * context), (context))
{
    if (depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
    *given->pctx = current[--depth];
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuCtxSetCurrent, (CUcontext context), (context))
{
    depth += depth == 0;
    current[depth - 1] = given->ctx;
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuCtxGetCurrent, (CUcontext * context), (context))
{
    *given->pctx = driver_context();
    return CUDA_SUCCESS;
}

DRIVER_ANYWHERE(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode), (mode))
{
    static _Thread_local CUstreamCaptureMode thread_mode;
    CUstreamCaptureMode old = thread_mode;
    thread_mode = *given->mode;
    *given->mode = old;
    return CUDA_SUCCESS;
}

static CUresult synchronize(const void *unused)
{
    (void)unused;
    streams_wait_for_all();
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return driver_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, "cuCtxSynchronize", NULL,
                       synchronize, true);
}
