#include "stack/learnt.h"

#include <stdatomic.h>
#include <string.h>

/* Each stack is a program of 64-bit steps, and programs share their beginnings: where one parts
 * from those before it, a branch leads to a run of its own steps.
 *
 * A step that is not negative is a comparison: a return address in its high 48 bits, and in its low
 * 16 the slot's distance from `base`, in words. Any other has an operation in its low byte, and an
 * operand above that. */
typedef int64_t step;

typedef enum operation {
    FOLLOW,        /* base = base[operand] */
    FINISH,        /* the operand is the stack's id */
    CHECK_MODULE,  /* the operand is a module that must still be loaded */
    CHECK_OUTSIDE, /* the operand is an address that must still be in no module */
    ADVANCE,       /* base += operand */
    HOLD_FP,       /* held_fp = base[operand] */
    RESUME_FP      /* base = held_fp */
} operation;

enum { WORD = sizeof(uintptr_t), ADDRESS_BITS = 47, CHUNK_STEPS = 8192, FIRST_BRANCHES = 1024 };

static step make_step(operation kind, int64_t operand)
{
    return (step)((uint64_t)operand << 8 | kind | (uint64_t)1 << 63);
}

static int64_t operand_of(step packed)
{
    return (int64_t)((uint64_t)packed << 1) >> 9;
}

/* `from` is the step that failed, or the depth for a first frame. `found` is what the slot held, or
 * 0 after a check. */
typedef struct branch {
    uintptr_t from;
    uintptr_t found;
    const step *_Atomic to;
} branch;

typedef struct branch_table {
    struct branch_table *previous; /* a reader may still be in it */
    size_t mask;
    size_t count;
    branch entries[];
} branch_table;

typedef struct chunk {
    struct chunk *previous;
    size_t count;
    step steps[CHUNK_STEPS];
} chunk;

static branch_table *_Atomic branches;
static chunk *newest_chunk;
static size_t used_bytes;

/* The branch, or the free entry where it would go. `out_to` gets where it led at that moment. */
static inline branch *locate(branch_table *table, uintptr_t from, uintptr_t found,
                             const step **out_to)
{
    for (size_t at = (size_t)(((uint64_t)from * 31 + found) * 0x9e3779b97f4a7c15U >> 40);; at++) {
        branch *entry = &table->entries[at & table->mask];
        *out_to = atomic_load_explicit(&entry->to, memory_order_acquire);
        if (!*out_to || (entry->from == from && entry->found == found)) return entry;
    }
}

static inline const step *follow(branch_table *table, uintptr_t from, uintptr_t found)
{
    const step *to = NULL;
    locate(table, from, found, &to);
    return to;
}

static bool check_holds(step check)
{
    uintptr_t operand = (uintptr_t)operand_of(check);
    return (uint8_t)check == CHECK_MODULE ? modules_still_loaded((const loaded_module *)operand)
                                          : modules_exclude(operand);
}

__attribute__((no_sanitize("address"))) static inline const step *
skip_matches(const step *at, const uintptr_t *base)
{
    for (;; at += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            if (__builtin_expect(at[i] < 0 || base[(int16_t)at[i]] != (uintptr_t)(at[i] >> 16), 0))
                return at + i;
    }
}

/* Starts at a FOLLOW. Code with frame pointers alternates that with a comparison. */
__attribute__((no_sanitize("address"))) static inline const step *
skip_frame_pointers(const step *at, const uintptr_t **base)
{
    do {
        *base = (const uintptr_t *)(*base)[operand_of(at[0])];
        if (at[1] < 0 || (*base)[(int16_t)at[1]] != (uintptr_t)(at[1] >> 16)) return at + 1;
        at += 2;
    } while ((*at & (INT64_MIN | UINT8_MAX)) == make_step(FOLLOW, 0));
    return at;
}

__attribute__((no_sanitize("address"))) uint32_t learnt_recognise(const uintptr_t *entry_frame,
                                                                  uint32_t depth)
{
    branch_table *table = atomic_load_explicit(&branches, memory_order_acquire);
    const uintptr_t *base = entry_frame;
    const uintptr_t *held_fp = entry_frame;
    const step *at = table ? follow(table, depth, base[1]) : NULL;
    while (at) {
        at = skip_matches(at, base);
        step next = *at++;
        operation kind = (uint8_t)next;
        if (next >= 0) at = follow(table, (uintptr_t)(at - 1), base[(int16_t)next]);
        else if (kind == FOLLOW) at = skip_frame_pointers(at - 1, &base);
        else if (kind == FINISH) return (uint32_t)operand_of(next);
        else if (kind == ADVANCE) base += operand_of(next);
        else if (kind == HOLD_FP) held_fp = (const uintptr_t *)base[operand_of(next)];
        else if (kind == RESUME_FP) base = held_fp;
        else if (!check_holds(next)) at = follow(table, (uintptr_t)(at - 1), 0);
    }
    return 0;
}

/* A program in the making, and where its frame's stack pointer and saved frame pointer lie, in
 * words from `base`. */
typedef struct program {
    ARRAY(step) steps;
    bool failed;
    int64_t sp;
    int64_t fp_slot;
    bool fp_is_held;
} program;

static void emit(program *out, step next)
{
    if (!array_push(&out->steps, next)) out->failed = true;
}

static void emit_check(program *out, const learnt_frame *frame)
{
    if (!frame->address || (frame->module && frame->module->permanent)) return;
    step check = frame->module ? make_step(CHECK_MODULE, (int64_t)(uintptr_t)frame->module)
                               : make_step(CHECK_OUTSIDE, (int64_t)frame->address);
    for (size_t i = 0; i < out->steps.count; i++)
        if (out->steps.items[i] == check) return;
    emit(out, check);
}

static void emit_rule(program *out, unwind_rule rule)
{
    if (rule.kind != UNWIND_FIXED) {
        emit(out, out->fp_is_held ? make_step(RESUME_FP, 0) : make_step(FOLLOW, out->fp_slot));
        out->sp = 0;
    }
    if (rule.saves_fp) {
        out->fp_slot = out->sp + rule.fp_offset / WORD;
        out->fp_is_held = false;
    }
    out->sp += rule.cfa_offset / WORD;
    if (rule.kind == UNWIND_REALIGNED) {
        emit(out, make_step(HOLD_FP, out->fp_slot));
        emit(out, make_step(FOLLOW, out->sp));
        out->fp_is_held = true;
        out->sp = 0;
    }
}

static void emit_comparison(program *out, uint64_t address)
{
    if (address >> ADDRESS_BITS) out->failed = true;
    if (out->sp > INT16_MAX || out->sp <= INT16_MIN) {
        emit(out, make_step(ADVANCE, out->sp));
        out->fp_slot -= out->sp;
        out->sp = 0;
    }
    emit(out, (step)(address << 16 | (uint16_t)(out->sp - 1)));
}

static void *take_memory(size_t size)
{
    void *block = used_bytes + size <= LEARNT_MAX_BYTES ? mem_new(1, size) : NULL;
    if (block) used_bytes += size;
    return block;
}

static void put(branch_table *table, uintptr_t from, uintptr_t found, const step *to)
{
    const step *old = NULL;
    branch *entry = locate(table, from, found, &old);
    if (!old) {
        entry->from = from;
        entry->found = found;
        table->count++;
    }
    atomic_store_explicit(&entry->to, to, memory_order_release);
}

static branch_table *table_with_room(void)
{
    branch_table *old = atomic_load_explicit(&branches, memory_order_relaxed);
    if (old && old->count < old->mask / 2) return old;
    size_t capacity = old ? 2 * (old->mask + 1) : FIRST_BRANCHES;
    branch_table *table = take_memory(sizeof *table + capacity * sizeof(branch));
    if (!table) return NULL;
    table->previous = old;
    table->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        const branch *entry = &old->entries[i];
        if (entry->to) put(table, entry->from, entry->found, entry->to);
    }
    atomic_store_explicit(&branches, table, memory_order_release);
    return table;
}

static const step *store_run(const step *steps, size_t count)
{
    if (count > CHUNK_STEPS) return NULL;
    if (!newest_chunk || newest_chunk->count + count > CHUNK_STEPS) {
        chunk *fresh = take_memory(sizeof *fresh);
        if (!fresh) return NULL;
        fresh->previous = newest_chunk;
        newest_chunk = fresh;
    }
    step *run = newest_chunk->steps + newest_chunk->count;
    newest_chunk->count += count;
    return memcpy(run, steps, count * sizeof *steps);
}

/* Follows the program through what is known, and adds the rest. */
static void insert(branch_table *table, uintptr_t from, uintptr_t found, const step *steps,
                   const step *end)
{
    bool after_check = false;
    for (const step *at; (at = follow(table, from, found));) {
        /* A successor that is gone in its turn is replaced, so that reloads build no chain. */
        if (after_check && *at != *steps) break;
        for (; *at == *steps; at++)
            if (++steps == end) return;
        after_check = *at < 0;
        bool is_check = (uint8_t)*at == CHECK_MODULE || (uint8_t)*at == CHECK_OUTSIDE;
        if (after_check ? !is_check : *steps < 0 || (int16_t)*at != (int16_t)*steps) return;
        from = (uintptr_t)at;
        found = after_check ? 0 : (uintptr_t)(*steps++ >> 16);
    }
    const step *run = store_run(steps, (size_t)(end - steps));
    if (run) put(table, from, found, run);
}

void learnt_add(const learnt_frame *frames, size_t count, uint32_t depth, uint32_t id)
{
    static program out;
    branch_table *table = table_with_room();
    if (!table) return;
    out = (program){.steps = out.steps, .sp = 2};
    out.steps.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            emit_rule(&out, frames[i - 1].rule);
            emit_comparison(&out, frames[i].address);
        }
        emit_check(&out, &frames[i]);
    }
    emit(&out, make_step(FINISH, id));
    if (!out.failed)
        insert(table, depth, frames[0].address, out.steps.items, out.steps.items + out.steps.count);
}
