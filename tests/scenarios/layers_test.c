/* Beneath the tensors: pools, the process, and the limits of a device. */
#include "scenario.h"

/* An engine's pool, which keeps a freed block for a later request that it can serve. */
typedef struct block_pool {
    tidy_device device;
    tidy_pool pool;
    bool exact_sizes;
    uint64_t blocks[512];
    size_t count;
    uint64_t reserved_bytes;
} block_pool;

static block_pool open_pool(bool exact_sizes)
{
    tidy_device gpu = tidy_device_foreign("gpu");
    tidy_device_set_limits(gpu, &(tidy_limits){sizeof(tidy_limits), .capacity_bytes = 16 * GIB});
    return (block_pool){
        .device = gpu, .pool = tidy_pool_new("blocks", gpu), .exact_sizes = exact_sizes};
}

static void engine_use_block(block_pool *blocks, uint64_t bytes)
{
    size_t at = 0;
    while (at < blocks->count &&
           (blocks->exact_sizes ? blocks->blocks[at] != bytes : blocks->blocks[at] < bytes))
        at++;
    if (at == blocks->count) {
        blocks->blocks[blocks->count++] = bytes;
        tidy_pool_set_reserved(blocks->pool, blocks->reserved_bytes += bytes);
    }
    const void *key = scenario_key();
    NOTE(key, blocks->device, bytes);
    tidy_note_dispose(key);
}

static void textures_by_shape(bool faulty)
{
    block_pool textures = open_pool(true);
    for (int i = 0; i < 60; i++) {
        uint64_t side = faulty ? 300 + (uint64_t)scenario_random(400)
                               : 512 + 128 * (uint64_t)scenario_random(3);
        engine_use_block(&textures, side * side * 4); /* RESIZED */
        scenario_step();
    }
}

static void textures_by_shape_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "pool-growth");
    assert_blames(found, __FILE__, "RESIZED");
    assert_contains(test_json_text(found, "hint"), "bucketed sizes");
    assert_says(found, "gpu (16 GiB) runs out in about");
}

SCENARIO(layers, textures_by_shape)

/* Each workspace is slightly too large for every block that the pool has. */
static void ever_larger_workspace(bool faulty)
{
    block_pool legacy = open_pool(false);
    for (uint64_t i = 0; i < 100; i++) {
        engine_use_block(&legacy, faulty ? 2 * MIB + i * 16 * KIB : 4 * MIB);
        scenario_step();
    }
}

static void ever_larger_workspace_verdict(const json_t *report)
{
    (void)scenario_only(report, "pool-growth");
}

SCENARIO(layers, ever_larger_workspace)

static void arena_by_prompt_length(bool faulty)
{
    block_pool arena = open_pool(faulty);
    for (int i = 0; i < 150; i++) {
        engine_use_block(&arena, (uint64_t)(1 + scenario_random(400)) * 64 * KIB);
        scenario_step();
    }
}

static void arena_by_prompt_length_verdict(const json_t *report)
{
    (void)scenario_only(report, "pool-growth");
}

SCENARIO(layers, arena_by_prompt_length)

/* A pool that holds twice what is used is no finding; one that follows a leak is only the leak. */
static void pool_reserve(bool faulty)
{
    block_pool reserve = open_pool(true);
    for (uint64_t i = 1; i <= 40; i++) {
        const void *key = scenario_key();
        tidy_pool_set_reserved(reserve.pool, 1115 * MIB + (faulty ? i * 34 * MIB : 0));
        NOTE(key, reserve.device, faulty ? 32 * MIB : 512 * MIB);
        if (!faulty) tidy_note_dispose(key);
        scenario_step();
    }
}

static void pool_reserve_verdict(const json_t *report)
{
    (void)scenario_only(report, "leak");
}

SCENARIO(layers, pool_reserve)

static void workspace_on_first_use(bool faulty)
{
    for (int i = 0; i < 40; i++) {
        if (i == 3 || faulty) NOTE(scenario_key(), tidy_device_foreign("gpu"), 8519680);
        scenario_work(tidy_device_host());
        scenario_step();
    }
}

static void workspace_on_first_use_verdict(const json_t *report)
{
    (void)scenario_only(report, "leak");
}

SCENARIO(layers, workspace_on_first_use)

static void string_payloads(bool leaks, bool marks_steps)
{
    scenario_begin(marks_steps);
    for (int i = 0; i < 200; i++) {
        char *payload = malloc(200 * KIB);
        cr_assert(payload);
        for (size_t at = 0; at < 200 * KIB; at += KIB) ((volatile char *)payload)[at] = 1;
        scenario_work(tidy_device_host());
        if (leaks) test_hold(payload);
        else free(payload);
        scenario_step();
    }
    json_t *report = scenario_report();
    scenario_assert_healthy(report);
    cr_assert_eq(test_count_findings(report, "untracked"), leaks, "%s", test_json_dump(report));
}

Test(layers, string_payloads_are_untracked_with_steps)
{
    string_payloads(true, true);
}

Test(layers, string_payloads_are_untracked_without_steps)
{
    string_payloads(true, false);
}

Test(layers, string_payloads_have_a_clean_twin)
{
    string_payloads(false, true);
}

/* A huge segment was split for a small tensor, so the huge one cannot be made again. */
static void split_segment(bool faulty)
{
    block_pool cache = open_pool(true);
    tidy_pool_set_reserved(cache.pool, 11600 * MIB);
    NOTE(scenario_key(), cache.device, 499 * MIB); /* PINS THE SEGMENT */
    scenario_step();
    tidy_note huge = {sizeof huge, .device = cache.device, .rank = -1, .bytes = 11600 * MIB};
    if (faulty) tidy_note_failure(&huge, TIDY_ERROR_OUT_OF_MEMORY, "CUDA out of memory");
}

static void split_segment_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "out-of-memory");
    assert_text(found, "cause", "fragmentation");
    assert_integer(found, "related.0.blame.line", test_marker_line(__FILE__, "PINS THE SEGMENT"));
    assert_says(found, "CUDA out of memory");
}

SCENARIO(layers, split_segment)

Test(layers, a_little_slack_is_no_fragmentation)
{
    scenario_begin(false);
    block_pool cache = open_pool(true);
    tidy_pool_set_reserved(cache.pool, 1000 * MIB);
    NOTE(scenario_key(), cache.device, 800 * MIB);
    tidy_note unknown = {sizeof unknown, .device = cache.device, .rank = -1};
    tidy_note_failure(&unknown, TIDY_ERROR_OUT_OF_MEMORY, NULL);
    assert_text(scenario_only(scenario_report(), "out-of-memory"), "cause", "working-set");
}

static void whole_context_at_once(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", 24 * GIB, 0);
    (void)BYTES(gpu, faulty ? 43 * GIB : 2 * GIB); /* CONTEXT */
    scenario_step();
}

static void whole_context_at_once_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "oversize");
    assert_blames(found, __FILE__, "CONTEXT");
    assert_says(found, "43 GiB");
    assert_says(found, "only 24 GiB");
}

SCENARIO(layers, whole_context_at_once)

static void large_photo(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("webgl", 0, 0);
    tidy_device_set_limits(gpu, &(tidy_limits){sizeof(tidy_limits), .max_dimension = 4096});
    (void)TENSOR(gpu, faulty ? 4170 : 4096, faulty ? 4171 : 4096);
    scenario_step();
}

static void large_photo_verdict(const json_t *report)
{
    json_t *found = scenario_only(report, "oversize");
    cr_assert_str_eq(test_json_dump(test_json_at(found, "shape")), "[4170,4171]");
    assert_says(found, "largest dimension is 4096");
}

SCENARIO(layers, large_photo)

/* Uploading each input and downloading each result is no paging. */
static void weights_on_the_move(bool faulty)
{
    tidy_device gpu = tidy_device_simulated("gpu", 0, 0);
    tidy_tensor weights = BYTES(gpu, 8 * MIB); /* WEIGHTS */
    for (int i = 0; i < 40; i++) {
        tidy_tensor batch = BYTES(tidy_device_host(), MIB);
        tidy_tensor_move(batch, gpu);
        tidy_tensor_move(weights, gpu);
        tidy_tensor_move(batch, tidy_device_host());
        if (faulty) tidy_tensor_move(weights, tidy_device_host());
        tidy_dispose(batch);
        scenario_step();
    }
}

static void weights_on_the_move_verdict(const json_t *report)
{
    assert_blames(scenario_only(report, "paging"), __FILE__, "WEIGHTS");
}

SCENARIO(layers, weights_on_the_move)
