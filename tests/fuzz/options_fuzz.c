/* Options are applied or refused in one harmless line, and any value that can be quoted comes back
 * as it was. The same text then goes to the parsers of sizes, kinds and patterns. */
#include <string.h>

#include "base/options.h"
#include "input.h"
#include "report/report.h"

static void parse_pairs(const char *pairs)
{
    options settings;
    text problem = {0};
    options_init(&settings);
    bool right = options_parse(&settings, pairs, &problem);
    require(right == (problem.length == 0));
    require(!strpbrk(text_string(&problem), "\n\r\033"));
    require(settings.depth >= 1 && settings.depth <= 1024 && settings.exitcode <= 255);
    options_destroy(&settings);
    text_destroy(&problem);
}

static void round_trip(const char *value)
{
    options settings;
    text pairs = {0};
    text problem = {0};
    options_init(&settings);
    if (*value && options_add_pair(&pairs, "output", value)) {
        require(options_parse(&settings, text_string(&pairs), &problem));
        require(strcmp(settings.output, value) == 0);
    }
    options_destroy(&settings);
    text_destroy(&pairs);
}

static void parse_words(const char *word)
{
    uint64_t bytes = 0;
    uint32_t kinds = 0;
    text problem = {0};
    (void)options_parse_bytes(word, &bytes);
    bool right = report_parse_kinds(word, &kinds, &problem);
    require(right == (problem.length == 0));
    require(text_matches(word, word) || strpbrk(word, "^$") || !*word);
    text_destroy(&problem);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 256) return 0; /* longer ones only slow it down */
    text input = {0};
    text_add_span(&input, (const char *)bytes, size);
    parse_pairs(text_string(&input));
    round_trip(text_string(&input));
    parse_words(text_string(&input));
    text_destroy(&input);
    return 0;
}
