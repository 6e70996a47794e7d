#include "base/array.h"
#include "base/intern.h"
#include "base/map.h"
#include "support/support.h"

Test(array, keeps_its_items_as_it_grows)
{
    uint64_t before = mem_used_bytes();
    ARRAY(size_t) numbers = {0};
    for (size_t i = 0; i < 1000; i++) cr_assert(array_push(&numbers, i * 3));
    cr_assert_eq(numbers.count, 1000);
    cr_assert_eq(*array_last(&numbers), 2997);
    cr_assert(array_reserve(&numbers, 5000));
    for (size_t i = 0; i < 5000; i++) cr_assert_eq(numbers.items[i], i < 1000 ? i * 3 : 0);
    array_destroy(&numbers);
    cr_assert_null(numbers.items);
    cr_assert_eq(mem_used_bytes(), before);
}

Test(array, is_unchanged_when_it_cannot_grow)
{
    static ARRAY(uint64_t) numbers;
    cr_assert(array_push(&numbers, 7));
    size_t capacity = numbers.capacity;
    cr_assert_not(array_reserve(&numbers, SIZE_MAX / 2));
    cr_assert_eq(numbers.capacity, capacity);
    cr_assert_eq(numbers.items[0], 7);
}

Test(map, replaces_and_removes)
{
    map table = {0};
    uint64_t old = 9;
    cr_assert_eq(map_get(&table, 0), 0);
    cr_assert_eq(map_remove(&table, 0), 0);
    cr_assert(map_put(&table, 0, 1, &old));
    cr_assert_eq(old, 0);
    cr_assert(map_put(&table, 0, 2, &old));
    cr_assert_eq(old, 1);
    cr_assert_eq(table.count, 1);
    cr_assert_eq(map_remove(&table, 0), 2);
    cr_assert_eq(map_remove(&table, 0), 0);
    cr_assert_eq(table.count, 0);
    map_destroy(&table);
}

/* Few keys make runs wrap around the end of the table, and many make it dense. */
static bool agrees_with_an_array(size_t keys)
{
    static uint64_t model[5000];
    memset(model, 0, sizeof model);
    map table = {0};
    uint32_t count = 0;
    bool agrees = true;
    for (uint64_t turn = 1; agrees && turn <= 100000; turn++) {
        uint64_t random = hash_bytes(keys, &turn, sizeof turn);
        size_t at = (random >> 8) % keys;
        uint64_t key = at * 64 + keys;
        uint64_t value = random % 3 ? turn : 0;
        uint64_t old = value ? 0 : map_remove(&table, key);
        agrees = (!value || map_put(&table, key, value, &old)) && old == model[at];
        count += (uint32_t)((value != 0) - (old != 0));
        model[at] = value;
    }
    for (size_t at = 0; at < keys; at++) agrees &= map_get(&table, at * 64 + keys) == model[at];
    agrees &= table.count == count;
    map_destroy(&table);
    return agrees;
}

Test(map, agrees_with_an_array)
{
    static const size_t sizes[] = {3, 4, 9, 16, 300, 5000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) cr_assert(agrees_with_an_array(sizes[i]));
}

Test(hash, depends_on_the_seed_the_length_and_every_byte)
{
    char bytes[19] = {0};
    uint64_t plain = hash_bytes(0, bytes, sizeof bytes);
    cr_assert_neq(hash_bytes(1, bytes, sizeof bytes), plain);
    cr_assert_neq(hash_bytes(0, bytes, sizeof bytes - 1), plain);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = 1;
        cr_assert_neq(hash_bytes(0, bytes, sizeof bytes), plain);
        bytes[i] = 0;
    }
}

Test(intern, gives_equal_texts_one_lasting_address)
{
    uint64_t before = mem_used_bytes();
    intern_pool pool = {0};
    char name[] = "conv";
    cr_assert_null(intern_find(&pool, name));
    const char *kept = intern_text(&pool, name);
    name[0] = 'x';
    for (int i = 0; i < 1000; i++)
        cr_assert(intern_text(&pool, (char[]){(char)(1 + i % 100), (char)(1 + i / 100), 0}));
    cr_assert_str_eq(kept, "conv");
    cr_assert_eq(intern_text(&pool, "conv"), kept);
    cr_assert_eq(intern_find(&pool, "conv"), kept);
    cr_assert_null(intern_text(&pool, NULL));
    cr_assert_str_eq(intern_text(&pool, ""), "");
    cr_assert_eq(pool.texts.count, 1002);
    intern_destroy(&pool);
    cr_assert_eq(mem_used_bytes(), before);
}

Test(intern, keeps_texts_apart_whose_hashes_collide)
{
    static intern_pool pool;
    const char *first = intern_text(&pool, "first");
    cr_assert(map_put(&pool.by_hash, hash_bytes(0, "second", 6), 1, NULL));
    const char *second = intern_text(&pool, "second");
    cr_assert_str_eq(second, "second");
    cr_assert_eq(intern_find(&pool, "second"), second);
    cr_assert_eq(intern_find(&pool, "first"), first);
}
