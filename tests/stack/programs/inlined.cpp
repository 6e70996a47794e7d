#include "fixture.h"

#define INLINED __attribute__((always_inline)) inline

namespace photos
{
struct loader {
    template <typename T> INLINED static uint32_t decode(capture_function capture, T variant)
    {
        const uint32_t id = capture(); /* DECODE */
        KEEP(id);
        return id + variant;
    }
    static uint32_t load(capture_function capture, unsigned variant);
};

namespace
{
INLINED uint32_t prepare(capture_function capture, unsigned variant)
{
    const uint32_t id = loader::decode(capture, variant); /* PREPARE */
    KEEP(id);
    return id;
}
} // namespace

OWN_FRAME uint32_t loader::load(capture_function capture, unsigned variant)
{
    const uint32_t id = prepare(capture, variant); /* LOAD */
    KEEP(id);
    return id;
}
} // namespace photos

extern "C" uint32_t enter(capture_function capture, unsigned variant)
{
    const uint32_t id = photos::loader::load(capture, variant); /* ENTER */
    KEEP(id);
    return id;
}
