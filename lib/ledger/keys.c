#include "ledger/keys.h"

#include <string.h>

#include "base/array.h"

keys_domain keys_default_domain;
static lock domains_guard;
keys_domain *_Atomic keys_domains[KEYS_MAX_DOMAINS] = {&keys_default_domain};

uint32_t keys_open_domain(const char *name)
{
    lock_take(&domains_guard);
    uint32_t number = 1;
    while (keys_get_domain(number) && strcmp(keys_get_domain(number)->name, name) != 0) number++;
    if (number < KEYS_MAX_DOMAINS && !keys_get_domain(number)) {
        size_t name_size = strlen(name) + 1;
        keys_domain *domain = mem_new_permanent(sizeof *domain + name_size);
        if (domain) domain->name = memcpy(domain + 1, name, name_size);
        keys_domains[number] = domain;
    }
    lock_drop(&domains_guard);
    return keys_get_domain(number) ? number : 0;
}

uint64_t keys_find(keys_stripe *stripes, const void *key)
{
    keys_stripe *stripe = keys_lock(stripes, key);
    uint64_t handle = map_get(&stripe->handles, (uintptr_t)key);
    lock_drop(&stripe->guard);
    return handle;
}

void keys_forget(keys_stripe *stripes, const void *key, uint64_t handle)
{
    keys_stripe *stripe = keys_lock(stripes, key);
    map_entry *place = stripe->handles.count ? map_locate(&stripe->handles, (uintptr_t)key) : NULL;
    if (place && place->value && place->value == handle) map_vacate(&stripe->handles, place);
    lock_drop(&stripe->guard);
}

static void each_stripe(void (*apply)(lock *guard))
{
    keys_domain *domain = NULL;
    for (uint32_t number = 0; (domain = keys_get_domain(number)); number++) {
        /* A note locks its buffer key's stripe while it holds its key's. */
        for (size_t i = 0; i < COUNT_OF(domain->tensors); i++) apply(&domain->tensors[i].guard);
        for (size_t i = 0; i < COUNT_OF(domain->buffers); i++) apply(&domain->buffers[i].guard);
    }
}

void keys_lock_all(void)
{
    lock_take(&domains_guard);
    each_stripe(lock_take);
}

void keys_unlock_all(void)
{
    each_stripe(lock_drop);
    lock_drop(&domains_guard);
}
