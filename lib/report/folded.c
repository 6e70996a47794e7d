#include "report/folded.h"

#include <string.h>

#include "diagnose/blame.h"
#include "report/usage.h"

/* Equal stacks are one line. */
typedef struct folding {
    intern_pool stacks;
    map bytes; /* by the address of the interned stack */
    ARRAY(stack_cursor) frames;
    text line;
    bool failed;
} folding;

/* Ends the name that starts at `start`, in which a semicolon would read as another frame. */
static void end_name(text *line, size_t start)
{
    for (size_t i = start; i < line->length; i++)
        if (line->data[i] == ';') line->data[i] = ',';
    text_add(line, ";");
}

static void add_frame(const profile *evidence, const stack_cursor *at, text *line)
{
    size_t start = line->length;
    usage_describe_function(at, line);
    if (at->location.function && at->location.file && at->location.line) {
        text_add(line, " (");
        text_add_printable(line, blame_short_path(evidence, at->location.file));
        text_format(line, ":%u)", at->location.line);
    }
    end_name(line, start);
}

static void fold_site(folding *job, const profile *evidence, const profile_site *site,
                      uint64_t bytes)
{
    text *line = &job->line;
    text_clear(line);
    job->frames.count = 0;
    for (stack_cursor at = stack_walk(&evidence->stacks, site->stack); stack_next(&at);)
        job->failed |= !array_push(&job->frames, at);
    for (size_t i = job->frames.count; i-- > 0;) add_frame(evidence, &job->frames.items[i], line);
    if (!job->frames.count) text_add(line, "(no stack);");
    if (site->kernel) {
        size_t start = line->length;
        text_add(line, "[");
        text_add_printable(line, site->kernel);
        text_add(line, "]");
        end_name(line, start);
    }
    if (!line->failed) line->data[--line->length] = '\0';
    uintptr_t key = line->failed ? 0 : (uintptr_t)intern_text(&job->stacks, line->data);
    job->failed |= !key || !map_put(&job->bytes, key, map_get(&job->bytes, key) + bytes, NULL);
}

static void fold(const report *verdict, bool at_peak, text *out_text)
{
    folding job = {0};
    for (size_t i = 0; i < verdict->profile_count; i++) {
        const profile *evidence = &verdict->profiles[i];
        usage used;
        job.failed |= !usage_build(evidence, &used);
        for (size_t site = 0; !job.failed && site < evidence->sites.count; site++) {
            uint64_t bytes = at_peak ? used.sites[site].bytes_at_peak : used.sites[site].bytes;
            if (bytes) fold_site(&job, evidence, &evidence->sites.items[site], bytes);
        }
        usage_destroy(&used);
    }
    for (size_t i = 0; i < job.stacks.texts.count; i++) {
        text_format(out_text, "%s ", job.stacks.texts.items[i]);
        text_add_number(out_text, map_get(&job.bytes, (uintptr_t)job.stacks.texts.items[i]));
        text_add(out_text, "\n");
    }
    out_text->failed |= job.failed;
    text_destroy(&job.line);
    array_destroy(&job.frames);
    map_destroy(&job.bytes);
    intern_destroy(&job.stacks);
}

void report_folded(const report *verdict, report_style style, text *out_text)
{
    (void)style;
    fold(verdict, false, out_text);
}

void report_folded_peak(const report *verdict, report_style style, text *out_text)
{
    (void)style;
    fold(verdict, true, out_text);
}
