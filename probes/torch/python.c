#include "torch/python.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <tidyscope/probe.h>

#include "common/module.h"
#include "torch/memo.h"

enum { MAX_FRAMES = 256, MAX_TEXT_BYTES = 1024, FIRST_SHIM_OWNER = 3, NONE = -1 };
enum { OBJECT_TYPE = 8, TYPE_DEALLOCATOR = 48 }; /* offsets that no version changes */

/* Offsets in the structs of a 64-bit CPython 3. They are fixed within a minor version. */
typedef struct layout {
    long minor;
    int thread_inner; /* a pointer to the struct that has `thread_frame`, if the thread does not */
    int thread_frame;
    int frame_previous;
    int frame_code;
    int frame_position; /* a pointer into `code_bytes`, or without those an index */
    int frame_owner;
    int code_file;
    int code_name;
    int code_bytes;
} layout;

/* clang-format off */
static const layout layouts[] = {
    { 9, NONE, 24, 24, 32, 104, NONE, 104, 112, NONE},
    {10, NONE, 24, 24, 32,  96, NONE, 104, 112, NONE},
    {11,   56,  8, 48, 32,  56,   69, 112, 128,  184},
    {12,   56,  0,  8,  0,  56,   70, 112, 128,  192},
    {13, NONE, 72,  8,  0,  56,   70, 112, 128,  200},
    {14, NONE, 72,  8,  0,  56,   74, 112, 128,  208},
};
/* clang-format on */

/* None of these functions needs the interpreter's lock, or allocates. */
static struct {
    const layout *at; /* NULL unless frames can be read */
    probe_span code;
    char *code_type;
    void (*free_code)(void *code);
    const char *(*version)(void);
    int (*is_running)(void);
    const char *(*this_thread)(void);
    int (*line_at)(const void *code, int offset_bytes);
    intptr_t (*text_length)(const void *text);
    uint32_t (*text_at)(const void *text, intptr_t index);
} python;

static memo stacks_by_hash;

/* Code is freed and other code put at its address, as when a notebook runs a cell. So a frame is
 * known by that address, and by how much code has died there or at one that shares its counter. */
static _Atomic uint32_t *deaths_near(const void *code)
{
    static _Atomic uint32_t deaths[4096];
    return &deaths[(uintptr_t)code / 16 % (sizeof deaths / sizeof deaths[0])];
}

static void free_code(void *code)
{
    ++*deaths_near(code);
    python.free_code(code);
}

static void count_deaths(void)
{
    void (*_Atomic *deallocator)(void *) = (void *)(python.code_type + TYPE_DEALLOCATOR);
    python.free_code = *deallocator;
    *deallocator = free_code;
}

static bool find(const char *name, void *out_pointer)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found) (void)dlerror();
    memcpy(out_pointer, &found, sizeof found);
    return found != NULL;
}

/* The version reads like "3.13.1 (main, ...", with more words for a build whose objects differ. */
static const layout *layout_of(const char *version)
{
    if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading")) return NULL;
    long minor = strtol(version + 2, NULL, 10);
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++) {
        if (layouts[i].minor == minor) return &layouts[i];
    }
    return NULL;
}

bool python_attach(void)
{
    if (!find("Py_GetVersion", &python.version)) return true;
    probe_module module;
    if (probe_module_at((uintptr_t)python.version, &module, NULL)) python.code = module.span;
    if (find("PyCode_Type", &python.code_type) && find("Py_IsInitialized", &python.is_running) &&
        find("PyGILState_GetThisThreadState", &python.this_thread) &&
        find("PyCode_Addr2Line", &python.line_at) &&
        find("PyUnicode_GetLength", &python.text_length) &&
        find("PyUnicode_ReadChar", &python.text_at))
        python.at = layout_of(python.version());
    if (python.at) count_deaths();
    return python.at != NULL;
}

bool python_holds(uintptr_t address)
{
    return probe_span_holds(python.code, address);
}

static const char *pointer_in(const char *object, int offset)
{
    const char *pointer = NULL;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int int_in(const char *object, int offset)
{
    int value = 0;
    memcpy(&value, object + offset, sizeof value);
    return value;
}

typedef struct walk {
    const char *next_frame;
    const char *code;
    int offset_bytes;
} walk;

static walk walk_begin(void)
{
    /* While it shuts down, the interpreter frees the frames of threads that still run. */
    const char *holder = python.is_running() ? python.this_thread() : NULL;
    if (holder && python.at->thread_inner != NONE)
        holder = pointer_in(holder, python.at->thread_inner);
    return (walk){.next_frame = holder ? pointer_in(holder, python.at->thread_frame) : NULL};
}

static inline bool walk_next(walk *state)
{
    const layout *at = python.at;
    const char *frame = state->next_frame;
    while (frame && at->frame_owner != NONE && frame[at->frame_owner] >= FIRST_SHIM_OWNER)
        frame = pointer_in(frame, at->frame_previous);
    if (!frame) return false;
    state->next_frame = pointer_in(frame, at->frame_previous);
    /* Since 3.14 the low bits of this pointer are tags. */
    state->code = (const char *)((uintptr_t)pointer_in(frame, at->frame_code) & ~(uintptr_t)3);
    if (!state->code || pointer_in(state->code, OBJECT_TYPE) != python.code_type) return false;
    state->offset_bytes =
        at->code_bytes == NONE
            ? int_in(frame, at->frame_position) * (at->minor == 9 ? 1 : 2)
            : (int)(pointer_in(frame, at->frame_position) - (state->code + at->code_bytes));
    return true;
}

/* As UTF-8. The surrogates that stand for the stray bytes of a path become those bytes again. */
static const char *copy_text(const void *text, char *out_bytes)
{
    static const uint8_t marks[] = {0, 0xc0, 0xe0, 0xf0};
    size_t used = 0;
    intptr_t length = python.text_length(text);
    for (intptr_t i = 0; i < length && used + 4 < MAX_TEXT_BYTES; i++) {
        uint32_t point = python.text_at(text, i);
        bool stray = point >= 0xdc80 && point <= 0xdcff;
        int more = stray ? 0 : (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        out_bytes[used++] = (char)(marks[more] | (point >> (6 * more) & 0xff));
        while (more-- > 0) out_bytes[used++] = (char)(0x80 | (point >> (6 * more) & 0x3f));
    }
    out_bytes[used] = '\0';
    return out_bytes;
}

static tidy_frame describe(const walk *state, char *out_texts)
{
    int line = python.line_at(state->code, state->offset_bytes);
    const char *file = copy_text(pointer_in(state->code, python.at->code_file), out_texts);
    const char *function =
        copy_text(pointer_in(state->code, python.at->code_name), out_texts + MAX_TEXT_BYTES);
    /* Neither the interpreter's frozen modules nor torch.fx's generated code is the user's. */
    bool library = strncmp(file, "<frozen ", strlen("<frozen ")) == 0 ||
                   strncmp(file, "<eval_with_key>", strlen("<eval_with_key>")) == 0;
    return (tidy_frame){
        sizeof(tidy_frame), function, file, line > 0 ? (uint32_t)line : 0, 0, library};
}

__attribute__((noinline)) static tidy_stack learn(size_t depth)
{
    tidy_frame *frames = malloc(depth * (sizeof *frames + 2 * MAX_TEXT_BYTES));
    if (!frames) return (tidy_stack){0};
    char *texts = (char *)(frames + depth);
    size_t count = 0;
    for (walk state = walk_begin(); depth > 0 && walk_next(&state); depth--) {
        frames[count] = describe(&state, texts + count * 2 * MAX_TEXT_BYTES);
        /* Since 3.13, a warm call of a class passes through a frame that has no source. */
        if (frames[count].line > 0 || strcmp(frames[count].file, "__init__") != 0) count++;
    }
    tidy_stack stack = count ? tidy_stack_new(frames, count) : (tidy_stack){0};
    free(frames);
    return stack;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_frame(const walk *state)
{
    uint64_t deaths = atomic_load_explicit(deaths_near(state->code), memory_order_relaxed);
    return (uintptr_t)state->code * 0xff51afd7ed558ccdU +
           (deaths << 32 | (uint32_t)state->offset_bytes) * 0x94d049bb133111ebU;
}

tidy_stack python_stack(void)
{
    if (!python.at) return (tidy_stack){0};
    uint64_t hash = 0;
    size_t depth = 0;
    for (walk state = walk_begin(); depth < MAX_FRAMES && walk_next(&state); depth++)
        hash = mix(hash, hash_frame(&state));
    if (depth == 0) return (tidy_stack){0};
    tidy_stack stack = {memo_get(&stacks_by_hash, hash)};
    if (stack.id) return stack;
    stack = learn(depth);
    memo_put(&stacks_by_hash, hash, stack.id);
    return stack;
}
