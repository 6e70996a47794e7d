#include "tensorflow/watch.h"

#include <tidyscope/probe.h>

#include "tensorflow/async.h"
#include "tensorflow/describe.h"
#include "tensorflow/failure.h"
#include "tensorflow/payload.h"

static void announce(void)
{
    static atomic_bool announced;
    if (announced || atomic_exchange(&announced, true)) return;
    __typeof__(&TF_Version) version = PROBE_OPTIONAL(TF_Version);
    tidy_probe_report("tensorflow", TIDY_COVERAGE_FULL, version ? version() : "unknown version");
}

void tidyscope_tensorflow_ignore_module(const char *file_name)
{
    probe_count_as_engine(file_name);
}

/* TensorFlow counts 24 bytes for a string of any length. */
static void add_payload(description *object)
{
    const void *first = NULL;
    object->note.bytes += describe_payload(object, &first);
}

static void note(description *object, const char *kernel, const char *name)
{
    announce();
    object->note.kernel = kernel;
    object->note.name = name;
    tidy_note_add(&object->note);
}

void watch_tensor(const TF_Tensor *tensor, const char *kernel, const char *name)
{
    if (!tensor) return;
    PROBE_KEEP_ERRNO;
    description object;
    describe_tensor(tensor, &object);
    add_payload(&object);
    note(&object, kernel, name);
    payload_add_user(&object);
}

void watch_blank_tensor(const TF_Tensor *tensor, const char *kernel)
{
    if (!tensor) return;
    PROBE_KEEP_ERRNO;
    description object;
    describe_tensor(tensor, &object);
    note(&object, kernel, NULL);
    payload_add_buffer(tensor, &object);
}

void watch_tensor_again(const TF_Tensor *tensor)
{
    PROBE_KEEP_ERRNO;
    if (!tidy_note_find(describe_domain(), tensor).id) return;
    description object;
    describe_tensor(tensor, &object);
    add_payload(&object);
    tidy_note_update(&object.note);
}

void watch_handle(TFE_TensorHandle *handle, TFE_Context *context, const char *kernel)
{
    if (!handle) return;
    PROBE_KEEP_ERRNO;
    description object;
    if (context && async_is_on(context)) {
        describe_promise(handle, &object);
        note(&object, kernel, NULL);
        async_add(handle, context);
        return;
    }
    describe_handle(handle, &object);
    add_payload(&object);
    note(&object, kernel, NULL);
    payload_add_user(&object);
}

void watch_promises_kept(promise *promises)
{
    PROBE_KEEP_ERRNO;
    for (; promises; promises = async_next(promises)) {
        description object;
        describe_handle(async_handle(promises), &object);
        if (object.note.rank < 0) continue;
        add_payload(&object);
        tidy_note_update(&object.note);
        payload_add_user(&object);
    }
}

void watch_handle_ready(TFE_TensorHandle *handle)
{
    PROBE_KEEP_ERRNO;
    watch_promises_kept(async_take_through(handle));
}

void watch_retain_handle(TFE_TensorHandle *handle)
{
    PROBE_KEEP_ERRNO;
    tidy_note_retain(describe_domain(), handle);
}

void watch_release_tensor(TF_Tensor *tensor)
{
    if (!tensor) return;
    PROBE_KEEP_ERRNO;
    tidy_note_release(describe_domain(), tensor);
    payload_release_tensor(tensor);
}

void watch_release_handle(TFE_TensorHandle *handle)
{
    if (!handle) return;
    PROBE_KEEP_ERRNO;
    tidy_note_release(describe_domain(), handle);
    if (!(async_any() || payload_any()) || tidy_note_find(describe_domain(), handle).id) return;
    if (!async_forget(handle)) payload_release_handle(handle);
}

void watch_status(const TF_Status *status, const char *kernel)
{
    PROBE_KEEP_ERRNO;
    if (!status || PROBE_REAL(TF_GetCode)(status) != CODE_RESOURCE_EXHAUSTED) return;
    announce();
    failure_note_message(PROBE_REAL(TF_Message)(status), kernel);
}
