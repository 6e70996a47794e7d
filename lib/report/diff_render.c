#include <inttypes.h>

#include "diagnose/blame.h"
#include "report/diff.h"
#include "report/json.h"
#include "report/usage.h"

enum { FORMAT_VERSION = 1, MAX_ROWS = 20, MAX_CALLERS = 2, COLUMN = 11 };

static const char *const side_names[DIFF_SIDES] = {"old", "new"};

static const diff_side *shown_side(const diff_row *row)
{
    return &row->sides[row->sides[DIFF_NEW].evidence ? DIFF_NEW : DIFF_OLD];
}

static const profile_site *site_of(const diff_side *side)
{
    return &side->evidence->sites.items[side->site - 1];
}

static void add_change(text *out_text, uint64_t old, uint64_t new, bool in_bytes, int width)
{
    char storage[40];
    text words = text_over(storage, sizeof storage);
    uint64_t size = new > old ? new - old : old - new;
    if (size) text_add(&words, new > old ? "+" : "-");
    if (in_bytes && size) text_add_bytes(&words, size);
    else text_add_count(&words, size, NULL);
    text_format(out_text, "%*s", width, storage);
}

static void add_callers(const diff_side *side, bool verbose, text *out_text)
{
    const profile *evidence = side->evidence;
    stack_cursor at;
    if (!finding_place_locate(evidence, blame_user(evidence, site_of(side)->stack), &at)) return;
    for (int callers = 0; (verbose || callers < MAX_CALLERS) && stack_next(&at);) {
        if (!blame_is_user(evidence, &at)) continue;
        text_format(out_text, "%*s    called from ", 3 * COLUMN, "");
        blame_describe(evidence, &at, out_text);
        text_add(out_text, "\n");
        callers++;
    }
}

static void add_row(const diff_row *row, bool verbose, text *out_text)
{
    const diff_figures *old = &row->sides[DIFF_OLD].figures;
    const diff_figures *new = &row->sides[DIFF_NEW].figures;
    const diff_side *side = shown_side(row);
    add_change(out_text, old->bytes, new->bytes, true, COLUMN);
    add_change(out_text, old->tensors, new->tensors, false, COLUMN);
    add_change(out_text, old->peak_bytes, new->peak_bytes, true, COLUMN);
    text_add(out_text, "  ");
    usage_describe_site(side->evidence, side->site, out_text);
    text_add(out_text, " on ");
    text_add_printable(out_text, profile_get_device(side->evidence, site_of(side)->device)->name);
    if (!row->sides[DIFF_OLD].evidence) text_add(out_text, ", new");
    if (!row->sides[DIFF_NEW].evidence) text_add(out_text, ", gone");
    text_add(out_text, "\n");
    add_callers(side, verbose, out_text);
}

static void add_caveats(const report *verdict, const char *side, text *out_text)
{
    if (!verdict->observed) text_format(out_text, "incomplete: %s: nothing was observed\n", side);
    for (size_t i = 0; i < verdict->gaps.count; i++)
        text_format(out_text, "incomplete: %s: %s\n", side, verdict->gaps.items[i]);
    for (size_t i = 0; i < verdict->remarks.count; i++)
        text_format(out_text, "note: %s: %s\n", side, verdict->remarks.items[i]);
}

static report_totals totals_of(const diff *changes, int which)
{
    return report_sum(changes->verdicts[which]->profiles, changes->verdicts[which]->profile_count);
}

static void add_closing_line(const diff *changes, text *out_text)
{
    report_totals old = totals_of(changes, DIFF_OLD);
    report_totals new = totals_of(changes, DIFF_NEW);
    text_add(out_text, "tidyscope: ");
    if (changes->rows.count) text_add_count(out_text, changes->rows.count, "site");
    else text_add(out_text, "no site");
    text_add(out_text, " changed; live ");
    text_add_bytes(out_text, old.live_bytes);
    text_add(out_text, " -> ");
    text_add_bytes(out_text, new.live_bytes);
    text_format(out_text, ", tensors %" PRIu64 " -> %" PRIu64 ", peak ", old.live_tensors,
                new.live_tensors);
    text_add_bytes(out_text, old.peak_bytes);
    text_add(out_text, " -> ");
    text_add_bytes(out_text, new.peak_bytes);
    text_add(out_text, "\n");
}

void diff_render_text(const diff *changes, bool verbose, text *out_text)
{
    size_t count = changes->rows.count;
    size_t shown = verbose || count <= MAX_ROWS ? count : MAX_ROWS;
    if (count)
        text_format(out_text, "%*s%*s%*s  site\n", COLUMN, "live", COLUMN, "tensors", COLUMN,
                    "its peak");
    for (size_t i = 0; i < shown; i++) add_row(&changes->rows.items[i], verbose, out_text);
    if (shown < count) text_format(out_text, "and %zu more; --verbose lists them\n", count - shown);
    if (count) text_add(out_text, "\n");
    for (int which = DIFF_OLD; which < DIFF_SIDES; which++)
        add_caveats(changes->verdicts[which], side_names[which], out_text);
    add_closing_line(changes, out_text);
}

static void add_figures(json_out *json, diff_figures figures)
{
    json_out_count(json, "tensors", figures.tensors);
    json_out_count(json, "bytes", figures.bytes);
    json_out_count(json, "peak_bytes", figures.peak_bytes);
}

static void add_json_row(json_out *json, const diff_row *row)
{
    const diff_figures *old = &row->sides[DIFF_OLD].figures;
    const diff_figures *new = &row->sides[DIFF_NEW].figures;
    const diff_side *side = shown_side(row);
    const profile_site *site = site_of(side);
    json_out_begin_object(json, NULL);
    json_out_integer(json, "tensors", (int64_t)(new->tensors - old->tensors));
    json_out_integer(json, "bytes", (int64_t)(new->bytes - old->bytes));
    json_out_integer(json, "peak_bytes", (int64_t)(new->peak_bytes - old->peak_bytes));
    for (int which = DIFF_OLD; which < DIFF_SIDES; which++) {
        if (!row->sides[which].evidence) continue;
        json_out_begin_object(json, side_names[which]);
        add_figures(json, row->sides[which].figures);
        json_out_end_object(json);
    }
    json_out_text(json, "device", profile_get_device(side->evidence, site->device)->name);
    if (site->kernel) json_out_text(json, "kernel", site->kernel);
    report_json_place(json, side->evidence, blame_user(side->evidence, site->stack));
    json_out_end_object(json);
}

void diff_render_json(const diff *changes, text *out_text)
{
    json_out json = {.buffer = out_text, .indent = 2};
    json_out_begin_object(&json, NULL);
    json_out_text(&json, "format", "tidyscope-diff");
    json_out_count(&json, "version", FORMAT_VERSION);
    for (int which = DIFF_OLD; which < DIFF_SIDES; which++) {
        report_totals totals = totals_of(changes, which);
        json_out_begin_object(&json, side_names[which]);
        report_json_caveats(&json, changes->verdicts[which]);
        add_figures(&json,
                    (diff_figures){totals.live_tensors, totals.live_bytes, totals.peak_bytes});
        json_out_end_object(&json);
    }
    json_out_begin_array(&json, "sites");
    for (size_t i = 0; i < changes->rows.count; i++) add_json_row(&json, &changes->rows.items[i]);
    json_out_end_array(&json);
    json_out_end_object(&json);
    text_add(out_text, "\n");
}
