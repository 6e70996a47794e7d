/* What the driver-API programs share. They run on the doubles, and unchanged on a GPU. */
#ifndef PROGRAMS_FIXTURE_H
#define PROGRAMS_FIXTURE_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum { MIB = 1 << 20, EXIT_SKIPPED = 77 };

void fixture_expect(uint64_t actual, uint64_t wanted, const char *words, const char *file,
                    int line);

/* These end the program with status 1, naming the line. */
#define EXPECT_EQUAL(actual, wanted)                                                               \
    fixture_expect((uint64_t)(actual), (uint64_t)(wanted), #actual, __FILE__, __LINE__)
#define EXPECT(condition) EXPECT_EQUAL((condition) != 0, true)
#define OK(call) EXPECT_EQUAL(call, 0)

/* Makes the card's primary context current. Without that card, the program ends as skipped. */
void fixture_use_card(int card);

CUstream fixture_stream(void);

/* Launches fill(unsigned int*, unsigned int), which stores `value` after some milliseconds. */
void fixture_fill(CUdeviceptr address, uint32_t value, CUstream stream);

#endif
