/* Samples are most of a recording, and a tree of JSON values for them most of the time that reading
 * it takes. So a line of site rows that is spelt just as we write it is read directly. Any other
 * spelling, and so any mistake, is left to the general reader. */
#include <string.h>

#include "record/load.h"

enum { MAX_DIGITS = 18 };

static const char start[] = "{\"type\":\"samples\",\"sites\":[";

/* These return what follows, or NULL. */

static const char *parse_number(const char *at, int64_t *out_number)
{
    bool negative = *at == '-';
    const char *digits = at + negative;
    int64_t number = 0;
    for (at = digits; *at >= '0' && *at <= '9' && at - digits < MAX_DIGITS; at++)
        number = number * 10 + (*at - '0');
    *out_number = negative ? -number : number;
    return at == digits || (*digits == '0' && at - digits > 1) ? NULL : at;
}

static const char *parse_row(const char *at, size_t site_count, uint32_t *out_site,
                             format_row *out_row)
{
    int64_t site = 0;
    *out_row = (format_row){{0}};
    at = *at == '[' ? parse_number(at + 1, &site) : NULL;
    for (size_t i = 0; at && *at == ',' && i < FORMAT_COLUMNS; i++)
        at = parse_number(at + 1, &out_row->columns[i]);
    *out_site = (uint32_t)site;
    return at && *at == ']' && site >= 1 && (uint64_t)site <= site_count ? at + 1 : NULL;
}

static bool walk_rows(loader *load, const char *at, bool take)
{
    for (;; at++) {
        uint32_t site = 0;
        format_row row;
        at = parse_row(at, load->evidence->sites.count, &site, &row);
        if (!at) return false;
        if (take && !load->in.scan->failed) load_site_sample(load, site, &row);
        if (*at != ',') return strcmp(at, "]}") == 0;
    }
}

bool load_plain_rows(loader *load, const text *line)
{
    size_t length = sizeof start - 1;
    if (!load->has_header || strncmp(text_string(line), start, length) != 0 ||
        !walk_rows(load, line->data + length, false))
        return false;
    walk_rows(load, line->data + length, true);
    load->has_body = true;
    load_check_memory(load);
    return true;
}
