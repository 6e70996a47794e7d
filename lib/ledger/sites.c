#include "ledger/sites.h"

#include "ledger/shard.h"

static lock guard;
static map admitted;

static bool admit(uint64_t site_key, size_t most)
{
    if (map_get(&admitted, site_key)) return true;
    if (admitted.count >= most) return false;
    /* If this fails, the site is only counted later. */
    (void)map_put(&admitted, site_key, 1, NULL);
    return true;
}

uint64_t sites_admit(uint64_t site_key)
{
    uint16_t place = (uint16_t)site_key;
    lock_take(&guard);
    if (!admit(site_key, SITES_EXACT)) {
        clock_flag(CLOCK_LIMITED_SITES);
        site_key = shard_site_key((uint32_t)(site_key >> 32), 0, place);
        if (!admit(site_key, SITES_EXACT + SITES_WITHOUT_KERNEL))
            site_key = shard_site_key(0, 0, place);
    }
    lock_drop(&guard);
    return site_key;
}
