/* Growable arrays. All zero is an empty one. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/mem.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

/* `items` is the address of the array's pointer. New capacity is zeroed. If it were marked cold,
 * GCC 12 would take all that follows a reservation for cold too. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* These two are false when memory ran out, and then leave the array as it was. */
#define array_reserve(array, wanted)                                                               \
    (__builtin_expect((wanted) <= (array)->capacity, 1) ||                                         \
     array_grow(&(array)->items, &(array)->capacity, (wanted),                                     \
                sizeof(__typeof__(*(array)->items))))
#define array_push(array, ...)                                                                     \
    (array_reserve((array), (array)->count + 1) &&                                                 \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define array_last(array) (&(array)->items[(array)->count - 1])
#define array_destroy(array)                                                                       \
    (mem_free((array)->items), (array)->items = NULL,                                              \
     (void)((array)->count = (array)->capacity = 0))

#endif
