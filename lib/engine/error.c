#include "engine/error.h"

#include <errno.h>
#include <string.h>

#include "engine/thread.h"

static _Thread_local bool failed_to_attach;

tidy_status error_set(tidy_status status, const char *format, ...)
{
    thread_state *self = thread_enter();
    if (!self) return status;
    int host_errno = errno;
    char storage[THREAD_ERROR_BYTES];
    text raw = text_over(storage, sizeof storage);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&raw, format, arguments);
    va_end(arguments);
    text error = text_over(self->error, sizeof self->error);
    text_add_printable(&error, storage);
    self->status = status;
    errno = host_errno;
    return status;
}

tidy_status error_no_memory(const char *function)
{
    return error_set(TIDY_ERROR_OUT_OF_MEMORY, "%s: out of memory for tidyscope's own records",
                     function);
}

void error_set_without_thread(void)
{
    failed_to_attach = true;
}

tidy_status error_copy_sized(const char *function, const void *ours, size_t our_size, size_t size,
                             void *out_struct)
{
    if (!out_struct || size < sizeof(size_t))
        return error_set(TIDY_ERROR_ARGUMENT, "%s: there is no room for the result", function);
    size_t filled = size < our_size ? size : our_size;
    memset(out_struct, 0, size);
    memcpy(out_struct, ours, filled);
    memcpy(out_struct, &filled, sizeof filled);
    return TIDY_OK;
}

tidy_status error_read_sized(const char *function, const void *theirs, size_t least_size,
                             size_t our_size, void *out_struct)
{
    size_t size = 0;
    if (theirs) memcpy(&size, theirs, sizeof size);
    if (!theirs || size < least_size)
        return error_set(TIDY_ERROR_ARGUMENT,
                         "%s: the struct is NULL, or its first member is not its size", function);
    memset(out_struct, 0, our_size);
    memcpy(out_struct, theirs, size < our_size ? size : our_size);
    return TIDY_OK;
}

const char *tidy_last_error(void)
{
    if (thread_self) return thread_self->error;
    return failed_to_attach ? "out of memory for tidyscope's own records" : "";
}

tidy_status tidy_last_status(void)
{
    if (thread_self) return thread_self->status;
    return failed_to_attach ? TIDY_ERROR_OUT_OF_MEMORY : TIDY_OK;
}

const char *tidy_status_text(tidy_status status)
{
#define STATUS_CASE(name, value, text)                                                             \
    case name: return text;
    switch (status) {
        TIDY_STATUS_LIST(STATUS_CASE)
    }
#undef STATUS_CASE
    return "unknown status";
}

#define SPELL(number) #number
#define SPELL_VERSION(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char *tidy_version(void)
{
    return SPELL_VERSION(TIDY_VERSION_MAJOR, TIDY_VERSION_MINOR, TIDY_VERSION_PATCH);
}
