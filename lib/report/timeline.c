#include "report/timeline.h"

#include "diagnose/blame.h"
#include "diagnose/series.h"
#include "report/json.h"

enum { FORMAT_VERSION = 1 };

static void begin_sample(json_out *json, const profile_interval *interval)
{
    json_out_begin_object(json, NULL);
    json_out_count(json, "time_ns", interval->time_ns);
    json_out_count(json, "step", interval->step);
}

static void add_levels(json_out *json, const profile_device_sample *sample)
{
    json_out_count(json, "tensors", sample->tensors);
    json_out_count(json, "buffers", sample->buffers);
    json_out_count(json, "bytes", sample->bytes);
    json_out_count(json, "reserved_bytes", sample->reserved_bytes);
}

static void add_limits(json_out *json, const profile_limits *limits)
{
    report_json_count(json, "capacity_bytes", limits->capacity_bytes);
    report_json_count(json, "max_buffer_bytes", limits->max_buffer_bytes);
    report_json_count(json, "paging_threshold_bytes", limits->paging_threshold_bytes);
    report_json_count(json, "budget_bytes", limits->budget_bytes);
    report_json_count(json, "budget_tensors", limits->budget_tensors);
}

static void add_device(json_out *json, const profile *evidence, uint32_t number,
                       profile_device_sample *totals)
{
    const profile_device *device = profile_get_device(evidence, number);
    profile_device_sample *samples = series_of_device(evidence, number);
    if (!samples && evidence->intervals.count) json->buffer->failed = true;
    json_out_begin_object(json, NULL);
    json_out_count(json, "id", number);
    json_out_text(json, "name", device->name);
    json_out_bool(json, "host", device->host);
    add_limits(json, &device->limits);
    json_out_begin_array(json, "samples");
    for (size_t i = 0; samples && i < evidence->intervals.count; i++) {
        begin_sample(json, &evidence->intervals.items[i]);
        add_levels(json, &samples[i]);
        json_out_count(json, "peak_tensors", samples[i].high_tensors);
        json_out_count(json, "peak_bytes", samples[i].high_bytes);
        json_out_count(json, "peak_reserved_bytes", samples[i].high_reserved_bytes);
        report_json_count(json, "moves", samples[i].moves);
        report_json_count(json, "moved_bytes", samples[i].moved_bytes);
        json_out_end_object(json);
        totals[i].tensors += samples[i].tensors;
        totals[i].buffers += samples[i].buffers;
        totals[i].bytes += samples[i].bytes;
        totals[i].reserved_bytes += samples[i].reserved_bytes;
    }
    json_out_end_array(json);
    json_out_end_object(json);
    mem_free(samples);
}

static void add_devices_and_totals(json_out *json, const profile *evidence)
{
    profile_device_sample *totals = mem_new(evidence->intervals.count + 1, sizeof *totals);
    if (!totals) json->buffer->failed = true;
    json_out_begin_array(json, "devices");
    for (uint32_t number = 1; totals && number <= evidence->devices.count; number++)
        add_device(json, evidence, number, totals);
    json_out_end_array(json);
    json_out_begin_array(json, "samples");
    for (size_t i = 0; totals && i < evidence->intervals.count; i++) {
        const profile_interval *interval = &evidence->intervals.items[i];
        begin_sample(json, interval);
        json_out_count(json, "allocations", interval->tick);
        add_levels(json, &totals[i]);
        json_out_count(json, "peak_bytes", interval->peak_bytes);
        report_json_count(json, "process_bytes", interval->process_bytes);
        json_out_end_object(json);
    }
    json_out_end_array(json);
    mem_free(totals);
}

static void add_site(json_out *json, const profile *evidence, uint32_t number)
{
    const profile_site *site = &evidence->sites.items[number - 1];
    text label = {0};
    series history;
    usage_describe_site(evidence, number, &label);
    bool built = series_build(evidence, &number, 1, evidence->intervals.count, &history);
    if (!built || label.failed) json->buffer->failed = true;
    json_out_begin_object(json, NULL);
    json_out_count(json, "id", number);
    json_out_text(json, "label", text_string(&label));
    json_out_text(json, "device", profile_get_device(evidence, site->device)->name);
    json_out_count(json, "device_id", site->device);
    if (site->kernel) json_out_text(json, "kernel", site->kernel);
    report_json_place(json, evidence, blame_user(evidence, site->stack));
    json_out_begin_array(json, "samples");
    for (size_t i = 0; built && i < history.count; i++) {
        const profile_sample *sample = &history.points[i].sample;
        begin_sample(json, &evidence->intervals.items[i]);
        json_out_count(json, "tensors", sample->tensors);
        json_out_count(json, "bytes", sample->bytes);
        json_out_count(json, "peak_tensors", sample->high_tensors);
        json_out_count(json, "peak_bytes", sample->high_bytes);
        json_out_end_object(json);
    }
    json_out_end_array(json);
    json_out_end_object(json);
    series_destroy(&history);
    text_destroy(&label);
}

profile_interval timeline_moment(const finding *found)
{
    const profile *evidence = found->evidence;
    if (found->event)
        return (profile_interval){.step = found->event->step, .time_ns = found->event->time_ns};
    size_t index = profile_interval_index(evidence, found->since_interval);
    if (!found->rising || index == evidence->intervals.count)
        return profile_last_interval(evidence);
    return series_start_of(evidence, index);
}

static void add_marker(json_out *json, const finding_cursor *at)
{
    const finding *found = at->found;
    profile_interval moment = timeline_moment(found);
    begin_sample(json, &moment);
    json_out_count(json, "finding", at->index);
    json_out_text(json, "kind", finding_kind_name(found->kind));
    json_out_text(json, "severity", finding_severity_name(finding_kind_severity(found->kind)));
    json_out_text(json, "message", found->title ? found->title : "");
    if (found->device) json_out_text(json, "device", found->device);
    json_out_begin_array(json, "sites");
    for (size_t i = 0; i < found->sites.count; i++)
        json_out_count(json, NULL, found->sites.items[i]);
    json_out_end_array(json);
    report_json_forecast(json, found);
    json_out_end_object(json);
}

void timeline_add_process(json_out *json, const report *verdict, const profile *evidence,
                          const usage *used)
{
    report_json_process(json, "process", evidence);
    add_devices_and_totals(json, evidence);
    usage_leaders leaders = usage_find_leaders(evidence, used, &verdict->findings);
    json_out_begin_array(json, "sites");
    for (size_t i = 0; evidence->sites.count && i < leaders.count; i++)
        add_site(json, evidence, leaders.sites[i]);
    json_out_end_array(json);
    json_out_begin_array(json, "markers");
    for (finding_cursor at = {.findings = &verdict->findings}; finding_next_in(&at, evidence);)
        add_marker(json, &at);
    json_out_end_array(json);
}

static void add_process(json_out *json, const report *verdict, const profile *evidence)
{
    usage used;
    if (usage_build(evidence, &used)) timeline_add_process(json, verdict, evidence, &used);
    else json->buffer->failed = true;
    usage_destroy(&used);
}

const profile *timeline_lead(const report *verdict)
{
    if (verdict->findings.all.count) return verdict->findings.all.items[0].evidence;
    const profile *lead = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < verdict->profile_count; i++) {
        report_totals totals = report_sum(&verdict->profiles[i], 1);
        if (lead && totals.peak_bytes + totals.processes <= most) continue;
        lead = &verdict->profiles[i];
        most = totals.peak_bytes + totals.processes;
    }
    return lead;
}

void report_timeline(const report *verdict, report_style style, text *out_text)
{
    static const profile nothing = {.process.rank = -1};
    const profile *lead = timeline_lead(verdict);
    json_out json = {.buffer = out_text};
    (void)style;
    json_out_begin_object(&json, NULL);
    json_out_text(&json, "format", "tidyscope-timeline");
    json_out_count(&json, "version", FORMAT_VERSION);
    report_json_caveats(&json, verdict);
    add_process(&json, verdict, lead ? lead : &nothing);
    json_out_begin_array(&json, "others");
    for (size_t i = 0; i < verdict->profile_count; i++) {
        if (&verdict->profiles[i] == lead) continue;
        json_out_begin_object(&json, NULL);
        add_process(&json, verdict, &verdict->profiles[i]);
        json_out_end_object(&json);
    }
    json_out_end_array(&json);
    json_out_end_object(&json);
    text_add(out_text, "\n");
}
