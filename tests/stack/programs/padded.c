/* Builds with different PAD_BYTES have the same return address and different frames. */
#include "fixture.h"

#ifndef PAD_BYTES
#define PAD_BYTES 1000
#endif

fixture_function enter;

uint32_t enter(capture_function capture, unsigned variant)
{
    char pad[PAD_BYTES];
    uint32_t id = capture(); /* PADDED */
    KEEP(pad);
    return id + variant;
}
