/* A module's files on disk: the module itself, and its debug information wherever that is kept.
 * They are mapped, and no descriptor stays open. elfutils must be loaded. */
#ifndef STACK_IMAGE_H
#define STACK_IMAGE_H

#include "stack/elfutils.h"
#include "stack/spans.h"
#include "stack/table.h"

typedef struct image_file {
    Elf *elf;
    Dwarf *dwarf;
} image_file;

typedef struct image {
    image_file module;
    image_file separate;
    image_file common; /* what dwz took out of several files */
    Dwarf *dwarf;      /* the module's or the separate file's; may be NULL */
    bool indexed;
    span_index functions;
    ARRAY(const char *) names;
} image;

/* `out_image` needs closing whatever the result. */
stack_symbols image_open(const char *path, const char *build_id, image *out_image);
void image_close(image *files);

/* The symbol of the function that holds `address`, or NULL. False when memory ran out. */
bool image_find_symbol(image *files, uint64_t address, const char **out_symbol);

#endif
