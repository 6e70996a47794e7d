/* libunwind, opened privately. All but unwinder_load must be called by one thread at a time. */
#ifndef STACK_UNWINDER_H
#define STACK_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Without rules, libunwind walks every stack. A test builds it that way on x86-64 too. */
#if defined(__x86_64__) && !defined(UNWINDER_WITHOUT_RULES)
#define UNWINDER_HAS_RULES 1
#else
#define UNWINDER_HAS_RULES 0
#endif

extern const char unwinder_soname[];

/* Takes the loader's lock, under which a host's constructor may be making tensors: so hold no lock
 * of ours. */
void unwinder_load(void);

/* Before each capture. False if libunwind is not loaded, and then what follows must not be used. */
bool unwinder_begin(void);

/* After a module was unloaded. */
void unwinder_flush(void);

/* False if the word is not readable. */
bool unwinder_read(uintptr_t address, uintptr_t *out_word);

/* How to get from a frame to its caller. Offsets are in bytes. The CFA is the caller's stack
 * pointer, and the return address lies just under it. */
typedef enum unwind_kind {
    UNWIND_OTHER,     /* only libunwind can: a signal frame, or not x86-64 */
    UNWIND_LAST,      /* the start of a thread or fiber */
    UNWIND_UNKNOWN,   /* no unwind information, and we do not guess */
    UNWIND_FIXED,     /* CFA = sp + cfa_offset */
    UNWIND_FRAMED,    /* CFA = fp + cfa_offset */
    UNWIND_REALIGNED, /* CFA = the word at fp + cfa_offset */
} unwind_kind;

typedef struct unwind_rule {
    unwind_kind kind;
    bool saves_fp;
    int32_t cfa_offset;
    int32_t fp_offset; /* of the caller's fp: from sp in a fixed frame, otherwise from fp */
} unwind_rule;

unwind_rule unwinder_rule(uintptr_t return_address);

/* The return addresses from `entry_frame` outwards. It stops after an address for which `is_last`
 * says so. An instruction that a signal interrupted is given as its address plus 1.
 * `out_lost` is set if libunwind could only guess at the caller of the last. */
size_t unwinder_walk(const void *entry_frame, bool (*is_last)(uintptr_t address),
                     uintptr_t *out_addresses, size_t capacity, bool *out_lost);

/* A return address as it was saved in a frame, without the signature that AArch64 may have added.
 */
static inline uintptr_t unwinder_unsigned(uintptr_t saved)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore */
    saved = link;
#endif
    return saved;
}

#endif
