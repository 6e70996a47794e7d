#include "engine/misuse.h"

#include <inttypes.h>
#include <string.h>

#include "engine/error.h"
#include "ledger/access.h"
#include "ledger/names.h"

static void record(profile_event event, entry_frame entry)
{
    if (!LEDGER_KEEPS_EVIDENCE || !thread_self) return;
    event.kind = TIDY_FINDING_MISUSE;
    event.shape.rank = -1;
    event.stack = thread_stack(entry);
    event.message = thread_self->error;
    engine_monitor.add_event(&event, 0, NULL);
}

tidy_status misuse_stale_tensor(const char *function, tidy_tensor tensor, entry_frame entry)
{
    profile_event event = {0};
    if (!tensor.id)
        return error_set(TIDY_ERROR_STALE,
                         "%s was given a null tensor; did the call that made it fail?", function);
    if (!ledger_autopsy(tensor.id, &event.origin_stack, &event.disposal_stack)) {
        error_set(TIDY_ERROR_STALE, "%s was given 0x%" PRIx64 ", which never was a tensor",
                  function, tensor.id);
        event.hint = "look for a handle that is not initialized, or was overwritten";
    } else if (strcmp(function, "tidy_dispose") == 0) {
        error_set(TIDY_ERROR_STALE, "double dispose: this tensor was already disposed of");
        event.hint = "dispose of it once: a scope disposes of what it owns, unless that is kept or "
                     "is a result";
    } else {
        error_set(TIDY_ERROR_STALE, "use after dispose: %s was given a tensor that was disposed of",
                  function);
        event.hint =
            "dispose of it later; if a scope did, make it a result of that scope, or keep it";
    }
    if (LEDGER_KEEPS_EVIDENCE && !stack_exists(event.origin_stack)) event.origin_stack = 0;
    record(event, entry);
    return TIDY_ERROR_STALE;
}

tidy_status misuse_report(const misuse *mistake, const char *format, ...)
{
    char storage[THREAD_ERROR_BYTES];
    text message = text_over(storage, sizeof storage);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    error_set(mistake->status, "%s", storage);
    profile_event event = {.hint = mistake->hint,
                           .scope = names_text(mistake->path),
                           .kernel = names_text(mistake->kernel)};
    if (LEDGER_KEEPS_EVIDENCE && mistake->began_at)
        event.origin_stack = stack_of_address(mistake->began_at);
    record(event, mistake->entry);
    return mistake->status;
}
