#include "ledger/account.h"

#include "base/mem.h"
#include "ledger/build.h"

account *account_new(account *parent, uint32_t path)
{
    account *tally = mem_new(1, sizeof *tally);
    if (!tally) return NULL;
    tally->parent = account_retain(parent);
    tally->path = path;
    return account_retain(tally);
}

account *account_retain(account *tally)
{
    if (tally) FETCH_ADD(tally->references, 1);
    return tally;
}

void account_release(account *tally)
{
    while (tally && atomic_fetch_sub(&tally->references, 1) == 1) {
        account *parent = tally->parent;
        mem_free(tally);
        tally = parent;
    }
}

/* But for a note that learns its size late, only its task charges it: the peaks need no exchange.
 */
void account_charge(account *tally, uint64_t tensors, uint64_t bytes, uint32_t stack)
{
    for (; tally; tally = tally->parent) {
        uint64_t now_tensors = FETCH_ADD(tally->tensors, tensors) + tensors;
        uint64_t now_bytes = FETCH_ADD(tally->bytes, bytes) + bytes;
        if (now_tensors > LOAD(tally->peak_tensors)) STORE(tally->peak_tensors, now_tensors);
        if (now_bytes <= LOAD(tally->peak_bytes)) continue;
        STORE(tally->peak_bytes, now_bytes);
        STORE(tally->peak_stack, stack);
    }
}

void account_refund(account *tally, uint64_t tensors, uint64_t bytes)
{
    for (; tally; tally = tally->parent) {
        FETCH_ADD(tally->tensors, -tensors);
        FETCH_ADD(tally->bytes, -bytes);
    }
}

const account *account_overdrawn(const account *tally, uint64_t bytes)
{
    for (; tally; tally = tally->parent) {
        if (tally->max_bytes && LOAD(tally->bytes) + bytes > tally->max_bytes) return tally;
        if (tally->max_tensors && LOAD(tally->tensors) >= tally->max_tensors) return tally;
    }
    return NULL;
}
