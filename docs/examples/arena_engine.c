/* A small engine, instrumented: tensors come from an arena, and have reference counts. */
#include <stdio.h>
#include <tidyscope/tidyscope.h>

enum { BLOCKS = 64, BLOCK_FLOATS = 1024 };
typedef struct tensor {
    int references;
    float data[BLOCK_FLOATS];
} tensor;

static tensor arena[BLOCKS];
static tidy_domain domain;
static tidy_device device;

static tensor *engine_new(const char *op, int64_t length)
{
    tidy_note note = TIDY_NOTE_INIT;
    note.domain = domain;
    note.device = device;
    note.kernel = op;
    note.dtype = TIDY_F32;
    note.rank = 1;
    note.dims = &length;
    for (tensor *block = arena; length <= BLOCK_FLOATS && block < arena + BLOCKS; block++) {
        if (block->references > 0) continue;
        block->references = 1;
        note.key = block;
        tidy_note_add(&note);
        return block;
    }
    tidy_note_failure(&note, TIDY_ERROR_OUT_OF_MEMORY, NULL);
    return NULL;
}

static void engine_retain(tensor *block)
{
    block->references++;
    tidy_note_retain(domain, block);
}

static void engine_release(tensor *block)
{
    tidy_note_release(domain, block); /* first, since the block may be reused at once */
    block->references--;
}

int main(void)
{
    domain = tidy_domain_open("arena engine");
    device = tidy_device_foreign("arena");
    size_t block_bytes = sizeof arena->data;
    tidy_limits limits = {sizeof limits, BLOCKS * block_bytes, block_bytes, 0, 0};
    tidy_device_set_limits(device, &limits);
    tidy_pool_set_reserved(tidy_pool_new("blocks", device), limits.capacity_bytes);
    tidy_blame_skip("^engine_");

    for (int request = 0; request < 100; request++) {
        tensor *embedding = engine_new("Embed", 1024);
        if (!embedding) return puts("the arena is full") < 0;
        engine_retain(embedding); /* for a cache, which soon drops it */
        engine_release(embedding);
#ifdef FIXED
        engine_release(embedding);
#endif
        tidy_step();
    }
    return puts("served 100 requests") < 0;
}
