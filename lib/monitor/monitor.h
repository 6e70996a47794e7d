/* The state of the watcher inside a host. All of it is under the history's lock. */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include "base/options.h"
#include "ledger/history.h"
#include "record/writer.h"
#include "report/report.h"
#include "stack/symbols.h"

typedef struct monitor_state {
    options settings;
    record_writer *writer;
    bool recording_failed;
    bool warming_up; /* until tidy_warmup_end, or the end that the options give */
    bool finished;
    symbols *resolver;
} monitor_state;

extern monitor_state monitor;

/* Runs `work` with the history's lock, on a stack that is large enough, and then delivers any
 * warnings. False, and nothing was run, if the lock could not be had. */
bool monitor_run(void (*work)(profile *history, void *context), void *context);

/* The rest are for such work. */

/* Appends what is new to the recording, if there is one, and tells of lost evidence, once. */
void monitor_record(profile *history, bool whole);

/* After a close: the end of the warm-up, live warnings and the recording. */
void monitor_review(profile *history);

void monitor_resolve_stack(profile *history, uint32_t stack);
void monitor_resolve_all(profile *history);

/* The verdict on the intervals so far, as on a snapshot: running on is no gap in the evidence. */
void monitor_judge_now(profile *history, report *out_report);

/* Returns 0 or an errno. */
int monitor_write_snapshot(profile *history, const char *path);

/* The same, under a new name: beside the recording, or else in the folder for temporary files. */
int monitor_place_snapshot(profile *history, const char *occasion, text *out_path);

/* Puts into effect what the settings say. */
void monitor_apply_settings(profile *history);

void monitor_end_warmup(profile *history);

#endif
