#include "engine/driver.h"

#include <tidyscope/note.h>
#include <tidyscope/probe.h>

#include "engine/error.h"
#include "engine/shape.h"
#include "engine/thread.h"

_Thread_local unsigned driver_own_calls;

static _Atomic uint64_t block_domain;

bool tidy_driver_in_own_call(void)
{
    return driver_own_calls > 0;
}

tidy_domain tidy_driver_domain(void)
{
    if (!block_domain) block_domain = tidy_domain_open("driver blocks").id;
    return (tidy_domain){block_domain};
}

void driver_take_over(const void *address)
{
    uint64_t domain = block_domain;
    if (domain) tidy_note_release((tidy_domain){domain}, address);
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

tidy_status tidy_driver_set_bytes(tidy_device handle, uint64_t held_bytes)
{
    device *place = shape_find_device(__func__, handle);
    if (!place) return TIDY_ERROR_ARGUMENT;
    if (held_bytes > INT64_MAX)
        return error_set(TIDY_ERROR_ARGUMENT, "%s: the size is negative, or overflows", __func__);
    STORE(place->driver_bytes, held_bytes);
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
