#include "common/table.h"
#include "support/support.h"

enum { KEYS = 500, STEPS = 200000 };

Test(table, agrees_with_a_plain_list_through_growth_and_removal)
{
    static probe_table table;
    static probe_entry entries[KEYS];
    static bool held[KEYS];
    uint64_t random = 1;
    for (int step = 0; step < STEPS; step++) {
        random = random * 6364136223846793005U + 1;
        size_t i = (size_t)(random >> 40) % KEYS;
        /* The first key is null, and the others are irregular, so that they collide. */
        const void *key = (const void *)(uintptr_t)(i * i * i * 16);
        const void *wanted = held[i] ? &entries[i] : NULL;
        entries[i].key = key;
        bool right = probe_table_find(&table, key) == wanted;
        bool adds = random >> 63;
        if (adds) right &= probe_table_add(&table, &entries[i]) != held[i];
        else right &= probe_table_take(&table, key) == wanted;
        held[i] = adds;
        if (!right) cr_assert_fail("step %d, key %zu", step, i);
    }
}
