/* Gives the probe the callbacks of a trace, through the doubles, and expects the counters that the
 * trace has: `replay FILE`. It prints how many calls it replayed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

#include "gpu/doubles/controls.h"
#include "gpu/programs/fixture.h"
#include "gpu/programs/trace.h"

enum { MOST_CONTEXTS = 64 };

static const char *path;
static int line_number;

#define EXPECT_IN_TRACE(actual, wanted) fixture_expect(actual, wanted, #actual, path, line_number)

static char *next_word(char **rest)
{
    char *word = strsep(rest, " \n");
    EXPECT_IN_TRACE(word && *word, true);
    return word;
}

static uint64_t next_number(char **rest, int base)
{
    return strtoull(next_word(rest), NULL, base);
}

static CUcontext next_context(char **rest)
{
    static struct {
        int card;
        uint64_t recorded;
    } contexts[MOST_CONTEXTS];
    uint64_t recorded = next_number(rest, 16);
    int card = (int)next_number(rest, 10);
    if (!recorded) return NULL;
    size_t i = 0;
    while (i < MOST_CONTEXTS && contexts[i].recorded && contexts[i].recorded != recorded) i++;
    EXPECT(i < MOST_CONTEXTS);
    contexts[i].recorded = recorded;
    contexts[i].card = card;
    return (CUcontext)&contexts[i];
}

static const void *read_parameters(char *rest)
{
    static uint64_t words[TRACE_MOST_WORDS];
    static _Alignas(16) unsigned char behind[TRACE_MOST_WORDS][TRACE_MOST_BYTES];
    for (size_t i = 0; i < TRACE_MOST_WORDS && rest && *rest; i++) {
        const char *word = next_word(&rest);
        words[i] = *word == '@' ? (uintptr_t)behind[i] : strtoull(word, NULL, 16);
        size_t size = *word == '@' ? strlen(word) / 2 : 0;
        for (size_t at = 0; at < size && at < TRACE_MOST_BYTES; at++)
            behind[i][at] =
                (unsigned char)strtoul((char[]){word[2 * at + 1], word[2 * at + 2], 0}, NULL, 16);
    }
    return words;
}

static void replay(char *rest)
{
    char mark = *next_word(&rest);
    CUpti_CallbackId id = (CUpti_CallbackId)next_number(&rest, 10);
    CUpti_CallbackData call = {.functionName = next_word(&rest)};
    call.context = next_context(&rest);
    call.symbolName = next_word(&rest);
    if (mark == '!')
        double_emit(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){.context = call.context});
    if (mark == '>') double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    if (mark != '<') return;
    CUresult result = (CUresult)next_number(&rest, 10);
    uint64_t tensors = next_number(&rest, 10);
    uint64_t bytes = next_number(&rest, 10);
    call.callbackSite = CUPTI_API_EXIT;
    call.functionReturnValue = &result;
    call.functionParams = read_parameters(rest);
    double_emit(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    EXPECT_IN_TRACE(tidy_memory().tensors, tensors);
    EXPECT_IN_TRACE(tidy_memory().bytes, bytes);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2 && double_emit);
    path = argv[1];
    FILE *trace = fopen(path, "re");
    if (!trace) {
        perror(path);
        return 2;
    }
    OK(cuInit(0));
    OK(tidy_cuda_watch());
    char *line = NULL;
    size_t capacity = 0;
    unsigned calls = 0;
    for (line_number = 1; getline(&line, &capacity, trace) > 0; line_number++) {
        calls += *line == '<';
        if (*line != '#') replay(line);
    }
    free(line);
    fclose(trace);
    EXPECT(calls > 0);
    printf("%u\n", calls);
    return 0;
}
