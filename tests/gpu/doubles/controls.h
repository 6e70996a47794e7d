/* What a test can ask of the doubles of the driver and CUPTI. The functions are weak, so that the
 * same programs run on a real driver, where they are null.
 *
 * The driver shows two cards of 1 GiB. It reuses addresses at once, runs a stream's work only when
 * something waits for it, and aborts on a block that is freed while queued work uses it, and on any
 * call from inside a callback. DOUBLE_NO_POOLS in the environment takes its pools away, and
 * DOUBLE_CUPTI_TAKEN gives CUPTI to another tool. */
#ifndef DOUBLES_CONTROLS_H
#define DOUBLES_CONTROLS_H

#include <cupti.h>
#include <stdint.h>

#define DOUBLE_CONTROL __attribute__((weak))

/* The next call of this name, such as "cuMemAlloc_v2", fails. An illegal address is sticky. */
DOUBLE_CONTROL void double_fail(const char *function, CUresult result);

/* Runs once, after the next call has done its work and before its exit callback. */
DOUBLE_CONTROL void double_interrupt(void (*interruption)(void));

/* How often the host has waited for a stream, an event or the whole device. */
DOUBLE_CONTROL unsigned double_waits(void);
DOUBLE_CONTROL unsigned double_calls(void);
DOUBLE_CONTROL unsigned double_live_blocks(void);

/* Sends the subscriber a callback, if it has enabled it. A context points to its card's number. */
DOUBLE_CONTROL void double_emit(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

#endif
