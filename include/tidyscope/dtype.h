/* Element types: all of DLPack's, and opaque or quantized ones given by size. */
#ifndef TIDYSCOPE_DTYPE_H
#define TIDYSCOPE_DTYPE_H

#include <tidyscope/core.h>

/* DLPack's code, bits and lanes. Elements under 8 bits are packed. */
typedef uint32_t tidy_dtype;

#define TIDY_DTYPE(code, bits, lanes)                                                              \
    ((tidy_dtype)(code) | (tidy_dtype)(bits) << 8 | (tidy_dtype)(lanes) << 16)

#define TIDY_I4 TIDY_DTYPE(0, 4, 1)
#define TIDY_I8 TIDY_DTYPE(0, 8, 1)
#define TIDY_I16 TIDY_DTYPE(0, 16, 1)
#define TIDY_I32 TIDY_DTYPE(0, 32, 1)
#define TIDY_I64 TIDY_DTYPE(0, 64, 1)
#define TIDY_U4 TIDY_DTYPE(1, 4, 1)
#define TIDY_U8 TIDY_DTYPE(1, 8, 1)
#define TIDY_U16 TIDY_DTYPE(1, 16, 1)
#define TIDY_U32 TIDY_DTYPE(1, 32, 1)
#define TIDY_U64 TIDY_DTYPE(1, 64, 1)
#define TIDY_F16 TIDY_DTYPE(2, 16, 1)
#define TIDY_F32 TIDY_DTYPE(2, 32, 1)
#define TIDY_F64 TIDY_DTYPE(2, 64, 1)
#define TIDY_HANDLE TIDY_DTYPE(3, 64, 1)
#define TIDY_BF16 TIDY_DTYPE(4, 16, 1)
#define TIDY_C64 TIDY_DTYPE(5, 64, 1)
#define TIDY_C128 TIDY_DTYPE(5, 128, 1)
#define TIDY_BOOL TIDY_DTYPE(6, 8, 1)
#define TIDY_F8_E3M4 TIDY_DTYPE(7, 8, 1)
#define TIDY_F8_E4M3 TIDY_DTYPE(8, 8, 1)
#define TIDY_F8_E4M3B11FNUZ TIDY_DTYPE(9, 8, 1)
#define TIDY_F8_E4M3FN TIDY_DTYPE(10, 8, 1)
#define TIDY_F8_E4M3FNUZ TIDY_DTYPE(11, 8, 1)
#define TIDY_F8_E5M2 TIDY_DTYPE(12, 8, 1)
#define TIDY_F8_E5M2FNUZ TIDY_DTYPE(13, 8, 1)
#define TIDY_F8_E8M0FNU TIDY_DTYPE(14, 8, 1)
#define TIDY_F6_E2M3FN TIDY_DTYPE(15, 6, 1)
#define TIDY_F6_E3M2FN TIDY_DTYPE(16, 6, 1)
#define TIDY_F4_E2M1FN TIDY_DTYPE(17, 4, 1)

/* A type that DLPack lacks: `block_elements` elements take `block_bytes`, and a partial block takes
 * a whole one. ("q4_0", 32, 18) is a quantized type; ("event", 1, 0) is a handle that holds no
 * bytes. Equal arguments give an equal value, valid in this process only. 0 on failure. */
TIDY_API tidy_dtype tidy_dtype_opaque(const char *name, uint32_t block_elements,
                                      uint32_t block_bytes);

/* "float32", "int8x4", "q4_0"; "invalid" for what is no dtype. The text is never freed. */
TIDY_API const char *tidy_dtype_name(tidy_dtype dtype);

/* What a tensor of this type and shape would take. Fails for negative or overflowing shapes. */
TIDY_API tidy_status tidy_dtype_bytes(tidy_dtype dtype, int rank, const int64_t *dims,
                                      uint64_t *out_bytes);

#endif
