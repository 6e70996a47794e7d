/* Handles whose op may not have run yet. Asking for their shape would wait for it, and the C API
 * cannot ask whether it has run. So each is a promise until the program itself has waited: for it,
 * for a later op of the same executor, which runs them in order, or for all of them. */
#ifndef TENSORFLOW_ASYNC_H
#define TENSORFLOW_ASYNC_H

#include "tensorflow/api.h"

typedef struct promise promise;

/* Whether this thread's ops on the context return before they have run. */
bool async_is_on(TFE_Context *context);

/* Holds a reference, so that a release that we miss cannot leave the handle dangling. It must be
 * given up with the program's last, or TensorFlow could not reuse the buffer. */
void async_add(TFE_TensorHandle *handle, TFE_Context *context);

/* Whether any handle is a promise. */
bool async_any(void);

/* False if the handle is no promise. */
bool async_forget(TFE_TensorHandle *handle);
void async_forget_context(TFE_Context *context);

/* The program has set or fetched the executor that this thread uses for the context. */
void async_executor_set(TFE_Context *context, TFE_Executor *executor);
void async_executor_fetched(TFE_Context *context, TFE_Executor *executor);

/* Now, as a bound for what a wait that begins now will cover. */
uint64_t async_mark(void);

/* Each removes the promises that are now kept, and returns them as a list. */
promise *async_take_through(TFE_TensorHandle *handle);
promise *async_take_context(TFE_Context *context, uint64_t mark);
promise *async_take_executor(TFE_Executor *executor, uint64_t mark);

TFE_TensorHandle *async_handle(const promise *first);

/* Frees the first of a list, and returns the rest. */
promise *async_next(promise *first);

#endif
