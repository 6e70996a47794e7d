#include "ledger/extra.h"

#include <string.h>

#include "ledger/shard.h"

slot_extra *extra_new(void)
{
    static const slot_extra empty;
    shard *own = shard_of_thread;
    if (UNLIKELY(!own || own->spare_extra_count == 0)) return mem_new(1, sizeof(slot_extra));
    slot_extra *extra = own->spare_extras[--own->spare_extra_count];
    *extra = empty;
    return extra;
}

static void free_name(const slot_extra *extra)
{
    if (extra->name && extra->name != extra->short_name) mem_free(extra->name);
}

void extra_free(slot_extra *extra)
{
    if (!extra) return;
    if (extra->budget) account_release(extra->budget);
    if (extra->dims) mem_free(extra->dims);
    free_name(extra);
    shard *own = shard_of_thread;
    if (LIKELY(own && own->spare_extra_count < SHARD_SPARE_EXTRAS))
        own->spare_extras[own->spare_extra_count++] = extra;
    else mem_free(extra);
}

bool extra_set_name(slot_extra *extra, const char *name)
{
    size_t size = strlen(name) + 1;
    char *copy = size <= sizeof extra->short_name ? extra->short_name : mem_new(size, 1);
    if (!copy) return false;
    memcpy(copy, name, size);
    free_name(extra);
    extra->name = copy;
    return true;
}
