/* Checks of the arguments that describe a tensor. Each sets the error when it fails. */
#ifndef ENGINE_SHAPE_H
#define ENGINE_SHAPE_H

#include "engine/error.h"
#include "ledger/cell.h"
#include "ledger/device.h"

tidy_status shape_measure_slowly(const char *function, const cell_layout *layout,
                                 uint64_t *out_bytes);

static inline tidy_status shape_measure(const char *function, const cell_layout *layout,
                                        uint64_t *out_bytes)
{
    /* One lane of whole bytes, of one of DLPack's codes 0 to 6. */
    uint64_t bytes = layout->dtype >> 11 & 0x1f;
    bool plain = (layout->dtype & 0xffff0700) == 0x10000 && (layout->dtype & 0xff) <= 6 && bytes &&
                 (unsigned)layout->rank <= TIDY_MAX_RANK && (layout->dims || layout->rank == 0);
    for (int i = 0; plain && i < layout->rank; i++)
        plain = layout->dims[i] >= 0 && !__builtin_mul_overflow(bytes, layout->dims[i], &bytes);
    *out_bytes = bytes;
    return LIKELY(plain && bytes <= INT64_MAX) ? TIDY_OK
                                               : shape_measure_slowly(function, layout, out_bytes);
}

static inline device *shape_find_device(const char *function, tidy_device handle)
{
    device *place = handle.id ? device_get(handle.id) : NULL;
    if (UNLIKELY(!place))
        error_set(TIDY_ERROR_ARGUMENT, "%s was given a null or unknown device", function);
    return place;
}

#endif
