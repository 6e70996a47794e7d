#include "engine/driver.h"

#include <tidyscope/note.h>
#include <tidyscope/probe.h>

#include "engine/shape.h"
#include "engine/thread.h"

_Thread_local unsigned driver_own_calls;

static tidy_device (*_Atomic cover_handler)(const void *address);

bool tidy_driver_in_own_call(void)
{
    return driver_own_calls > 0;
}

void tidy_driver_set_cover_handler(tidy_device (*handler)(const void *address))
{
    cover_handler = handler;
}

tidy_device tidy_driver_cover(const void *address)
{
    tidy_device (*handler)(const void *) = cover_handler;
    return handler ? handler(address) : (tidy_device){0};
}

tidy_pool tidy_driver_pool(tidy_device handle)
{
    device *place = shape_find_device(__func__, handle);
    if (!place) return (tidy_pool){0};
    if (place->driver_pool) return (tidy_pool){place->driver_pool};
    tidy_pool made = tidy_pool_new("driver", handle);
    uint64_t first = 0;
    if (atomic_compare_exchange_strong(&place->driver_pool, &first, made.id)) return made;
    if (made.id) (void)tidy_pool_dispose(made);
    return (tidy_pool){first};
}

tidy_status tidy_driver_add_bytes(tidy_device handle, int64_t change_bytes)
{
    device *place = shape_find_device(__func__, handle);
    if (!place) return TIDY_ERROR_ARGUMENT;
    FETCH_ADD(place->driver_bytes, change_bytes);
    device_change_reserve(place, 0, 0);
    thread_leave();
    return TIDY_OK;
}

tidy_status tidy_device_claim(tidy_device handle)
{
    device *place = shape_find_device(__func__, handle);
    if (!place) return TIDY_ERROR_ARGUMENT;
    if (place->claimed || atomic_exchange(&place->claimed, true)) return TIDY_OK;
    device_change_reserve(place, 0, 0);
    return place->driver_pool ? tidy_pool_reset((tidy_pool){place->driver_pool}) : TIDY_OK;
}

bool tidy_device_claimed(tidy_device handle)
{
    const device *place = device_get(handle.id);
    return place && place->claimed;
}
