#include "tensorflow/failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/describe.h"

/* Where the text goes on after `words`; "" if they are not there. */
static const char *after(const char *text, const char *words)
{
    const char *found = strstr(text, words);
    return found ? found + strlen(words) : "";
}

/* Reads "1,2,3]". */
static void read_shape(const char *text, description *out)
{
    int rank = 0;
    while (*text != ']') {
        char *end = NULL;
        long long size = strtoll(text, &end, 10);
        if (end == text || size < 0 || rank == TIDY_MAX_RANK) return;
        out->dims[rank++] = size;
        text = end + (*end == ',');
    }
    out->note.rank = rank;
}

/* The usual words are "OOM when allocating tensor with shape[2,3] and type float on DEVICE by
 * allocator NAME", and a session adds "[[{{node NAME}}]]". */
void failure_note_message(const char *message, const char *kernel)
{
    if (!strstr(message, "OOM") && !strcasestr(message, "memory")) return;
    const char *type = after(message, "] and type ");
    const char *device = after(type, " on ");
    const char *node = after(message, "{{node ");

    description request;
    describe_begin(NULL, describe_type_named(type, strcspn(type, " ")), &request);
    read_shape(after(message, "with shape["), &request);
    if (*device == '/') request.note.device = describe_device(device, strcspn(device, " \n"));
    char node_name[128];
    snprintf(node_name, sizeof node_name, "%.*s", (int)strcspn(node, "}"), node);
    request.note.kernel = kernel || !*node ? kernel : node_name;
    tidy_note_failure(&request.note, TIDY_ERROR_OUT_OF_MEMORY, message);
}

void failure_note_allocation(TF_DataType type, const int64_t *dims, int rank, size_t size_bytes,
                             const char *function)
{
    PROBE_KEEP_ERRNO;
    description request;
    describe_begin(NULL, type, &request);
    if (rank <= TIDY_MAX_RANK) request.note.rank = rank;
    request.note.dims = dims;
    request.note.bytes = size_bytes;
    request.note.kernel = function;
    tidy_note_failure(&request.note, TIDY_ERROR_OUT_OF_MEMORY, "the tensor was given no data");
}
