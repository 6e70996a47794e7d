/* Runs the programs that use the real TensorFlow, with and without the probe. */
#ifndef TENSORFLOW_TWINS_H
#define TENSORFLOW_TWINS_H

#include "probes/common/checks.h"
#include "programs/photo.h"

#define PHOTO_SHAPE "[48,64,3]"

/* The path of a PNG file of PHOTO_SHAPE, and the sum of its pixels. */
const char *twins_photo(void);
unsigned long twins_photo_sum(void);

/* Records a command, and checks that it prints what it prints without us. */
test_result twins_record(const char *const *words);

/* Records a scenario's fixed twin, and checks that there is no finding, not even `unreleased`. */
test_result twins_fixed(const char *scenario);

/* Does that, and then records the faulty twin, which must fail. */
test_result twins_faulty(const char *scenario);

#endif
