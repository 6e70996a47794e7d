/* Scenarios run in the test's own process, and are judged through a snapshot of it. Their verdicts
 * are model-labelled, from public reports of leaks and of false alarms. */
#ifndef SCENARIOS_SCENARIO_H
#define SCENARIOS_SCENARIO_H

#include <tidyscope/tidyscope.h>

#include "support/support.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

#define TENSOR(device, ...)                                                                        \
    tidy_tensor_new(device, TIDY_F32, (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),   \
                    (int64_t[]){__VA_ARGS__})
#define BYTES(device, size) tidy_tensor_new(device, TIDY_U8, 1, (int64_t[]){(int64_t)(size)})
#define NOTE(key, device, size) tidy_note_new(key, device, TIDY_U8, 1, (int64_t[]){(int64_t)(size)})

/* Silences the library, and makes functions named engine_* count as an engine's. */
void scenario_begin(bool marks_steps);

/* The end of an iteration, which is marked only in half of the tests. */
void scenario_step(void);

/* The ordinary work of an iteration, which leaves nothing behind. */
void scenario_work(tidy_device device);

/* A key that no other call gives. */
const void *scenario_key(void);

/* Deterministic, from 0 to `bound` - 1. */
int scenario_random(int bound);

json_t *scenario_report(void);
void scenario_assert_healthy(const json_t *report);

/* The report's one error or warning, which must be of this kind. */
json_t *scenario_only(const json_t *report, const char *kind);

#define assert_text(value, path, wanted) cr_assert_str_eq(test_json_text(value, path), wanted)
#define assert_integer(value, path, wanted)                                                        \
    cr_assert_eq(test_json_integer(value, path), (int64_t)(wanted), "%s", test_json_dump(value))
#define assert_says(value, part) assert_contains(test_json_dump(value), part)

/* Four tests: `name`(true) must satisfy `name`_verdict(report), and its twin `name`(false) must get
 * no error or warning, each with step marks and without. */
#define SCENARIO(suite, name)                                                                      \
    SCENARIO_TESTS(suite, name, with_steps, true)                                                  \
    SCENARIO_TESTS(suite, name, without_steps, false)
#define SCENARIO_TESTS(suite, name, how, marks_steps)                                              \
    Test(suite, name##_is_found_##how)                                                             \
    {                                                                                              \
        scenario_begin(marks_steps);                                                               \
        name(true);                                                                                \
        name##_verdict(scenario_report());                                                         \
    }                                                                                              \
    Test(suite, name##_has_a_clean_twin_##how)                                                     \
    {                                                                                              \
        scenario_begin(marks_steps);                                                               \
        name(false);                                                                               \
        scenario_assert_healthy(scenario_report());                                                \
    }

#endif
