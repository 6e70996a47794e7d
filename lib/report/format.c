#include "report/format.h"

#include <string.h>

#include "report/baseline.h"
#include "report/ci.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json.h"
#include "report/perfetto.h"
#include "report/pprof.h"
#include "report/prometheus.h"
#include "report/timeline.h"

const report_format report_formats[] = {
    {"text", "for people", report_text},
    {"json", "for programs, with whole stacks", report_json},
    {"html", "one offline page, with charts", report_html},
    {"timeline", "memory over time, as JSON", report_timeline},
    {"junit", "JUnit XML, for a CI's test page", report_junit},
    {"sarif", "SARIF 2.1.0, for code scanning", report_sarif},
    {"github", "annotations for GitHub Actions", report_github},
    {"baseline", "today's findings, for --baseline", report_baseline},
    {"perfetto", "a trace, for Perfetto and DevTools", report_perfetto},
    {"pprof", "a heap profile, for pprof", report_pprof},
    {"folded", "stacks that are live at the end", report_folded},
    {"folded-peak", "stacks that are live at the peak", report_folded_peak},
    {"prometheus", "metrics, for node_exporter", report_prometheus},
    {NULL, NULL, NULL},
};

const report_format *report_format_find(const char *name, text *out_problem)
{
    const char *nearest = NULL;
    for (const report_format *format = report_formats; format->name; format++) {
        if (strcmp(name, format->name) == 0) return format;
        nearest = text_nearer(name, nearest, format->name);
    }
    text_add_unknown(out_problem, "format", name, nearest);
    return NULL;
}
