/* A trace of CUPTI's callbacks on one thread, a line for each:
 *
 *     > ID NAME CONTEXT CARD SYMBOL                     a driver call begins
 *     < ID NAME CONTEXT CARD SYMBOL RESULT TENSORS BYTES WORD...
 *     ! ID resource CONTEXT CARD -                      an event of the resource domain
 *     # ...                                             versions, and the runtime's calls
 *
 * TENSORS and BYTES are the ledger's after the probe has had the callback. Each WORD is one of the
 * parameters that the probe reads, in hexadecimal; or, after an @, the bytes that it points to. */
#ifndef PROGRAMS_TRACE_H
#define PROGRAMS_TRACE_H

enum { TRACE_MOST_WORDS = 6, TRACE_MOST_BYTES = 512 };

#endif
