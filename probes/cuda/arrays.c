/* Arrays. The driver does not tell their size, so it is worked out without its padding. */
#include "cuda/objects.h"

typedef struct extent {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
} extent;

/* By number, since the formats differ between versions of the header. Video formats and those that
 * are unknown count as a byte for each channel. */
static uint64_t bits_per_element(unsigned format, unsigned channels)
{
    static const struct {
        unsigned first;
        unsigned last;
        unsigned bits;
        bool per_channel;
    } formats[] = {
        {0x02, 0x02, 16, true},  {0x03, 0x03, 32, true}, {0x09, 0x09, 16, true},
        {0x0a, 0x0a, 32, true},  {0x10, 0x10, 16, true}, {0x20, 0x20, 32, true},
        {0x50, 0x50, 32, false}, {0x91, 0x92, 4, false}, {0x93, 0x96, 8, false},
        {0x97, 0x98, 4, false},  {0x99, 0x9e, 8, false}, {0xc3, 0xc5, 16, true},
        {0xc9, 0xcb, 16, true},
    };
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++)
        if (format >= formats[i].first && format <= formats[i].last)
            return (uint64_t)formats[i].bits * (formats[i].per_channel ? channels : 1);
    return (uint64_t)8 * channels;
}

static uint64_t halve(uint64_t length)
{
    return length > 1 ? length / 2 : 1;
}

static uint64_t measure(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    bool layered = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    extent size = {shape->Width, shape->Height ? shape->Height : 1,
                   shape->Depth ? shape->Depth : 1};
    uint64_t elements = size.width * size.height * size.depth;
    /* The driver stops at the level of one element. */
    for (unsigned level = 1; level < levels; level++) {
        if (size.width <= 1 && size.height <= 1 && (layered || size.depth <= 1)) break;
        size = (extent){halve(size.width), halve(size.height),
                        layered ? size.depth : halve(size.depth)};
        elements += size.width * size.height * size.depth;
    }
    return (elements * bits_per_element(shape->Format, shape->NumChannels) + 7) / 8;
}

static void add_array(const call *made, const void *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                      unsigned levels)
{
    object_birth birth = {.space = SPACE_HANDLE,
                          .key = (uintptr_t)handle,
                          .place = {call_card(made), KIND_DEVICE},
                          .context = made->context};
    /* Without memory of its own, an array is backed by a physical allocation, which is counted. */
    if (shape && !(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)))
        birth.bytes = measure(shape, levels);
    else birth.handle = "array";
    if (made->succeeded) call_uses(CALL_ARRAYS);
    object_made(made, birth);
}

void array_flat(const call *made)
{
    PARAMETERS(given, cuArrayCreate_v2, made);
    const CUDA_ARRAY_DESCRIPTOR *flat = given->pAllocateArray;
    if (!flat) return;
    CUDA_ARRAY3D_DESCRIPTOR shape = {flat->Width,  flat->Height,      0,
                                     flat->Format, flat->NumChannels, 0};
    add_array(made, made->succeeded ? *given->pHandle : NULL, &shape, 1);
}

void array_solid(const call *made)
{
    PARAMETERS(given, cuArray3DCreate_v2, made);
    add_array(made, made->succeeded ? *given->pHandle : NULL, given->pAllocateArray, 1);
}

void array_mipmapped(const call *made)
{
    PARAMETERS(given, cuMipmappedArrayCreate, made);
    add_array(made, made->succeeded ? *given->pHandle : NULL, given->pMipmappedArrayDesc,
              given->numMipmapLevels);
}

void array_external(const call *made)
{
    PARAMETERS(given, cuExternalMemoryGetMappedMipmappedArray, made);
    if (made->succeeded) add_array(made, *given->mipmap, NULL, 0);
}
