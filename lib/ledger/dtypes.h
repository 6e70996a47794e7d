/* What a dtype is called, and how much room its elements take. Thread-safe. */
#ifndef LEDGER_DTYPES_H
#define LEDGER_DTYPES_H

#include <tidyscope/dtype.h>

#include "base/lock.h"

/* 0 when the table is full. */
tidy_dtype dtypes_add_opaque(const char *name, uint32_t block_elements, uint32_t block_bytes);

bool dtypes_is_valid(tidy_dtype dtype);

/* False if the size overflows. The dtype must be valid. */
bool dtypes_size(tidy_dtype dtype, uint64_t elements, uint64_t *out_bytes);

/* NULL for what is no dtype; otherwise never freed. */
const char *dtypes_name(tidy_dtype dtype);

extern lock dtypes_guard;

#endif
