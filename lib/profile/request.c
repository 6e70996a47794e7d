#include "profile/request.h"

static void describe_budget(const profile_event *failure, bool in_bytes, text *out_text)
{
    if (in_bytes) text_add_bytes(out_text, failure->used_bytes);
    else text_add_count(out_text, failure->used_tensors, "tensor");
    text_add(out_text, " of the budget of ");
    if (in_bytes) text_add_bytes(out_text, failure->limit_value);
    else text_add_count(out_text, failure->limit_value, NULL);
    if (failure->limit_scope) {
        text_add(out_text, " for scope ");
        text_add_printable(out_text, failure->limit_scope);
    }
    text_add(out_text, " are in use");
}

static void describe_capacity(const profile_event *failure, text *out_text)
{
    if (failure->kind == TIDY_FINDING_OVERSIZE) {
        text_add(out_text, "it has only ");
        text_add_bytes(out_text, failure->limit_value);
        text_add(out_text, " in all");
        return;
    }
    text_add_bytes(out_text, failure->used_bytes);
    text_add(out_text, " of its ");
    text_add_bytes(out_text, failure->limit_value);
    text_add(out_text, failure->dry_run ? " would be in use" : " are in use");
}

static void describe_limit(const profile_event *failure, text *out_text)
{
    switch (failure->limit) {
    case PROFILE_LIMIT_CAPACITY: describe_capacity(failure, out_text); break;
    case PROFILE_LIMIT_BUFFER:
        text_add(out_text, "its largest buffer is ");
        text_add_bytes(out_text, failure->limit_value);
        break;
    case PROFILE_LIMIT_DIMENSION:
        text_add(out_text, "its largest dimension is ");
        text_add_number(out_text, failure->limit_value);
        break;
    case PROFILE_LIMIT_DEVICE_BYTES:
    case PROFILE_LIMIT_SCOPE_BYTES: describe_budget(failure, true, out_text); break;
    case PROFILE_LIMIT_DEVICE_TENSORS:
    case PROFILE_LIMIT_SCOPE_TENSORS: describe_budget(failure, false, out_text); break;
    default:
        text_add(out_text, "it was refused, with ");
        text_add_bytes(out_text, failure->used_bytes);
        text_add(out_text, " in use");
    }
}

void request_describe(const profile_event *failure, const char *device, text *out_text)
{
    if (failure->dry_run) text_add(out_text, "in a dry run, ");
    text_add_printable(out_text, failure->kernel ? failure->kernel : "the program");
    text_add(out_text, " asked ");
    text_add_printable(out_text, device);
    text_add(out_text, " for ");
    if (failure->bytes) text_add_bytes(out_text, failure->bytes);
    else text_add(out_text, "a tensor");
    if (failure->shape.dtype || failure->shape.rank >= 0) {
        text_add(out_text, " (");
        text_add_shape(out_text, failure->shape.dtype, failure->shape.rank, failure->shape.dims);
        text_add(out_text, ")");
    }
    text_add(out_text, ", but ");
    describe_limit(failure, out_text);
}
