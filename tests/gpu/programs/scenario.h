/* Programs that link the library and check its counters as they go. `PROGRAM NAME` runs one
 * scenario, and `PROGRAM` alone lists them. */
#ifndef PROGRAMS_SCENARIO_H
#define PROGRAMS_SCENARIO_H

#include <tidyscope/tidyscope.h>

#include "gpu/doubles/controls.h"
#include "gpu/programs/fixture.h"

typedef struct scenario {
    const char *name;
    void (*run)(void);
    bool needs_double; /* and so is skipped on a GPU */
} scenario;

#define ANYWHERE(run)                                                                              \
    {                                                                                              \
#run, run, false                                                                           \
    }
#define ON_THE_DOUBLE(run)                                                                         \
    {                                                                                              \
#run, run, true                                                                            \
    }

/* Each program defines these. The list ends with zeros. */
extern const scenario scenarios[];
void scenario_prepare(void);

#define EXPECT_LIVE(name, wanted_tensors, wanted_bytes)                                            \
    (EXPECT_EQUAL(tidy_device_memory(tidy_device_foreign(name)).tensors, wanted_tensors),          \
     EXPECT_EQUAL(tidy_device_memory(tidy_device_foreign(name)).bytes, wanted_bytes))

#endif
