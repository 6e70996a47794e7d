/* What the files of the driver's double share. All of it is under the driver's one lock. */
#ifndef DOUBLES_DRIVER_H
#define DOUBLES_DRIVER_H

#include <stdbool.h>

#include "gpu/doubles/controls.h"

enum { CARDS = 2, CARD_BYTES = 1 << 30 };

struct CUctx_st {
    int card;
    bool active;
    int references;
    unsigned long long id;
};

struct CUmemPoolHandle_st {
    int card;
    uint64_t used_bytes;
    uint64_t reserved_bytes;
};

typedef struct block {
    char *data;
    size_t size_bytes;
    int card;
    bool on_card;
    bool live;
    bool of_graph; /* its address stays its graph's */
    CUmemoryPool pool;
    struct block *next;
} block;

/* CUPTI's double sets it. */
extern void (*driver_listener)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* The thread's current context; never NULL inside a call that needs one. */
CUcontext driver_context(void);
_Noreturn void driver_abort(const char *why);
void *driver_new(size_t size_bytes);
void driver_count_wait(void);

/* Raises the callbacks of a call that the driver makes to itself. */
void driver_nest(CUpti_CallbackId id, const char *name, const void *parameters);

/* The live block that holds an address, or NULL. */
block *memory_find(CUdeviceptr address);
CUresult memory_take(size_t size_bytes, int card, CUmemoryPool pool, block **out_block);
void memory_give(block *gone);
void memory_reset(int card);

bool streams_use(const block *used);
void streams_wait_for_all(void);
bool streams_capturing(CUstream stream);
void streams_queue_free(CUstream stream, block *gone);

/* Takes back a block whose free is queued on this stream, as a pool does; NULL if none fits. */
block *streams_reuse(CUstream stream, CUmemoryPool pool, size_t size_bytes);
const char *streams_symbol(CUpti_CallbackId id, const void *parameters);

typedef CUresult driver_body(const void *parameters);
CUresult driver_call(CUpti_CallbackId id, const char *name, const void *parameters,
                     driver_body *body, bool needs_context);

/* Defines an exported call with its callbacks. The block that follows is its body, and has `given`.
 * The signature is cuda.h's, and the arguments are in the order of CUPTI's struct. */
#define DRIVER_UNPACK(...) __VA_ARGS__
#define DRIVER_DEFINE(needs_context, name, signature, arguments)                                   \
    static CUresult name##_typed(const name##_params *given);                                      \
    static CUresult name##_body(const void *given)                                                 \
    {                                                                                              \
        return name##_typed(given);                                                                \
    }                                                                                              \
    CUresult name signature                                                                        \
    {                                                                                              \
        name##_params given = {DRIVER_UNPACK arguments};                                           \
        return driver_call(CUPTI_DRIVER_TRACE_CBID_##name, #name, &given, name##_body,             \
                           needs_context);                                                         \
    }                                                                                              \
    static CUresult name##_typed(const name##_params *given __attribute__((unused)))

#define DRIVER(name, ...) DRIVER_DEFINE(true, name, __VA_ARGS__)
#define DRIVER_ANYWHERE(name, ...) DRIVER_DEFINE(false, name, __VA_ARGS__)

#endif
