/* Events, streams, pools and imports: counted, and of no bytes. */
#include <string.h>

#include "cuda/objects.h"

/* Each of these calls takes the handle, or where to put it, as its first parameter. */
static void *first_parameter(const call *made)
{
    void *first = NULL;
    memcpy((void *)&first, made->parameters, sizeof first);
    return first;
}

static void add_handle(const call *made, object_birth birth)
{
    if (!made->succeeded) return;
    void *handle = NULL;
    memcpy((void *)&handle, first_parameter(made), sizeof handle);
    birth.space = SPACE_HANDLE;
    birth.key = (uintptr_t)handle;
    object_made(made, birth);
}

static void add_to_context(const call *made, const char *type)
{
    add_handle(made, (object_birth){.place = {call_card(made), KIND_DEVICE},
                                    .handle = type,
                                    .context = made->context});
}

void handle_event(const call *made)
{
    add_to_context(made, "event");
}

void handle_stream(const call *made)
{
    add_to_context(made, "stream");
}

void handle_external(const call *made)
{
    add_to_context(made, "external memory");
}

void handle_pool(const call *made)
{
    PARAMETERS(given, cuMemPoolCreate, made);
    if (!made->succeeded) return;
    const CUmemPoolProps *wanted = given->poolProps;
    object_place place =
        object_place_at(&wanted->location, (int)wanted->allocType, call_card(made));
    add_handle(made, (object_birth){.place = place, .handle = "pool"});
}

void handle_imported_pool(const call *made)
{
    add_handle(made, (object_birth){.place = {call_card(made), KIND_DEVICE}, .handle = "pool"});
}

/* The driver's own pools cannot leak, and tell where their blocks are. */
void handle_device_pool(const call *made)
{
    PARAMETERS(given, cuDeviceGetMemPool, made);
    add_handle(made,
               (object_birth){.place = {.card = given->dev}, .handle = "pool", .unnoted = true});
}

void handle_located_pool(const call *made)
{
#if CUDA_VERSION >= 13000
    PARAMETERS(given, cuMemGetMemPool, made);
    if (!made->succeeded) return;
    object_place place = object_place_at(given->location, (int)given->type, call_card(made));
    add_handle(made, (object_birth){.place = place, .handle = "pool", .unnoted = true});
#else
    call_superseded(made);
#endif
}

void handle_destroy(const call *made)
{
    object_release(made, SPACE_HANDLE, (uintptr_t)first_parameter(made));
}
