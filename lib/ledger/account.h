/* An account counts what was made under a scope's budget, a watch or a dry run, and still lives. It
 * outlives that scope for as long as any of its tensors do. Thread-safe. */
#ifndef LEDGER_ACCOUNT_H
#define LEDGER_ACCOUNT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct account {
    struct account *parent; /* whatever is charged here is charged there too */
    uint32_t path;
    _Atomic uint64_t max_bytes; /* 0 for none */
    _Atomic uint64_t max_tensors;
    _Atomic uint64_t references;
    _Atomic uint64_t bytes;
    _Atomic uint64_t tensors;
    _Atomic uint64_t peak_bytes;
    _Atomic uint64_t peak_tensors;
    _Atomic uint32_t peak_stack; /* of the tensor that took it to `peak_bytes` */
    bool only_watches;
    atomic_bool retired; /* a watch's, which counts no new tensors or need not */
} account;

/* With one reference. NULL when memory ran out. */
account *account_new(account *parent, uint32_t path);

/* All of these accept NULL. */
account *account_retain(account *tally);
void account_release(account *tally);
void account_charge(account *tally, uint64_t tensors, uint64_t bytes, uint32_t stack);
void account_refund(account *tally, uint64_t tensors, uint64_t bytes);

/* The innermost account that one more tensor of this size would overdraw, or NULL. */
const account *account_overdrawn(const account *tally, uint64_t bytes);

#endif
