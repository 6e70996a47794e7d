#include <stdlib.h>

#include "engine/helpers.h"

EngineSuite(tfjs_trace);

enum { MAX_IDS = 1024, MAX_NUMBERS = 64, MAX_DEPTH = 16 };

/* One line of tfjs/trace.txt, whose README gives the format. */
typedef struct trace_line {
    int number;
    const char *verb;
    tidy_dtype dtype;
    int64_t values[MAX_NUMBERS];
    int count;
} trace_line;

static tidy_tensor tensors[MAX_IDS];
static tidy_scope scopes[MAX_DEPTH];
static int depth;

static void parse(char *words, trace_line *line)
{
    char *rest = NULL;
    line->verb = strtok_r(words, " ", &rest);
    line->count = 0;
    for (const char *word; (word = strtok_r(NULL, " ", &rest));) {
        if (strcmp(word, "float32") == 0) line->dtype = TIDY_F32;
        else if (strcmp(word, "int32") == 0) line->dtype = TIDY_I32;
        else if (strcmp(word, "bool") == 0) line->dtype = TIDY_BOOL;
        else line->values[line->count++] = strtol(word, NULL, 10);
    }
}

static void compare(const trace_line *line)
{
    const int64_t *wanted = line->values;
    engine_check_memory((tidy_device){0}, (uint64_t)wanted[0], (uint64_t)wanted[1],
                        (uint64_t)wanted[3], "trace.txt", line->number);
    /* The count is right, so if each of these is alive then no other is. */
    int64_t spanned = 0;
    for (int i = 4; i < line->count; i++) spanned += (int64_t)describe(tensors[wanted[i]]).bytes;
    if (spanned != wanted[2] || line->count - 4 != wanted[0])
        cr_assert_fail("trace.txt:%d: other tensors are live", line->number);
}

static void end_scope(const trace_line *line)
{
    tidy_tensor results[MAX_NUMBERS];
    for (int i = 1; i < line->count; i++) results[i - 1] = tensors[line->values[i]];
    assert_ok(tidy_scope_end(scopes[--depth], results, (size_t)line->values[0]));
}

static void perform(const trace_line *line)
{
    const int64_t *values = line->values;
    tidy_tensor *subject = &tensors[values[0]];
    if (strcmp(line->verb, "new") == 0)
        *subject = tidy_tensor_new(HOST, line->dtype, (int)values[1], values + 2);
    else if (strcmp(line->verb, "view") == 0)
        *subject = tidy_tensor_view(tensors[values[1]], (int)values[2], values + 3);
    else if (strcmp(line->verb, "begin") == 0) scopes[depth++] = tidy_scope_begin(NULL);
    else if (strcmp(line->verb, "end") == 0) end_scope(line);
    else if (strcmp(line->verb, "keep") == 0) assert_ok(tidy_keep(*subject));
    else if (strcmp(line->verb, "dispose") == 0) assert_ok(tidy_dispose(*subject));
    else cr_assert_str_eq(line->verb, "program");
}

Test(tfjs_trace, matches_in_every_state)
{
    char *trace =
        test_hold(strdup(test_read_file(TEST_SOURCE_ROOT "/tests/engine/tfjs/trace.txt")));
    trace_line line = {0};
    int states = 0;
    for (char *words; (words = strsep(&trace, "\n")) && *words;) {
        line.number++;
        parse(words, &line);
        bool is_state = strcmp(line.verb, "expect") == 0;
        if (is_state) compare(&line);
        else perform(&line);
        states += is_state;
    }
    cr_assert_eq(states, 4501);
    cr_assert_str_eq(tidy_last_error(), "");
}
