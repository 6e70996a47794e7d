#include "engine/helpers.h"

EngineSuite(dtypes);

static uint64_t size_of(tidy_dtype dtype, int64_t elements)
{
    uint64_t bytes = 0;
    assert_ok(tidy_dtype_bytes(dtype, SHAPE(elements), &bytes));
    cr_assert_eq(describe(tidy_tensor_new(HOST, dtype, SHAPE(elements))).bytes, bytes);
    return bytes;
}

Test(dtypes, have_names_and_pack_small_elements)
{
    static const struct {
        tidy_dtype dtype;
        const char *name;
        uint64_t bytes_of_nine;
    } cases[] = {{TIDY_I4, "int4", 5},
                 {TIDY_U8, "uint8", 9},
                 {TIDY_I16, "int16", 18},
                 {TIDY_U64, "uint64", 72},
                 {TIDY_F16, "float16", 18},
                 {TIDY_F32, "float32", 36},
                 {TIDY_BF16, "bfloat16", 18},
                 {TIDY_C128, "complex128", 144},
                 {TIDY_BOOL, "bool", 9},
                 {TIDY_HANDLE, "handle", 72},
                 {TIDY_F8_E4M3FN, "float8_e4m3fn", 9},
                 {TIDY_F8_E8M0FNU, "float8_e8m0fnu", 9},
                 {TIDY_F6_E3M2FN, "float6_e3m2fn", 7},
                 {TIDY_F4_E2M1FN, "float4_e2m1fn", 5},
                 {TIDY_DTYPE(1, 1, 1), "uint1", 2},
                 {TIDY_DTYPE(0, 8, 4), "int8x4", 36}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_str_eq(tidy_dtype_name(cases[i].dtype), cases[i].name);
        cr_assert_eq(size_of(cases[i].dtype, 9), cases[i].bytes_of_nine, "%s", cases[i].name);
    }
}

Test(dtypes, that_are_opaque_take_whole_blocks)
{
    tidy_dtype q4 = tidy_dtype_opaque("q4_0", 32, 18);
    cr_assert_eq(tidy_dtype_opaque("q4_0", 32, 18), q4);
    cr_assert_neq(tidy_dtype_opaque("q4_0", 32, 20), q4);
    cr_assert_str_eq(tidy_dtype_name(q4), "q4_0");
    cr_assert_eq(size_of(q4, 0), 0);
    cr_assert_eq(size_of(q4, 64), 36);
    cr_assert_eq(size_of(q4, 65), 54);
    cr_assert_eq(size_of(tidy_dtype_opaque("event", 1, 0), 5), 0);
}

Test(dtypes, that_are_opaque_need_a_name_and_a_block_and_are_limited)
{
    cr_assert_eq(tidy_dtype_opaque(NULL, 1, 1), 0);
    cr_assert_eq(tidy_dtype_opaque("x", 0, 1), 0);
    cr_assert_eq(tidy_last_status(), TIDY_ERROR_ARGUMENT);
    uint32_t count = 0;
    while (tidy_dtype_opaque("x", 1, count)) count++;
    cr_assert_eq(count, 1024);
    cr_assert_eq(tidy_last_status(), TIDY_ERROR_LIMIT);
    cr_assert_eq(size_of(tidy_dtype_opaque("x", 1, 1023), 2), 2046);
}

Test(dtypes, that_are_none_are_refused)
{
    const tidy_dtype wrong[] = {
        0,   TIDY_DTYPE(2, 0, 1), TIDY_DTYPE(2, 32, 0), TIDY_DTYPE(18, 8, 1), TIDY_DTYPE(7, 16, 1),
        255, UINT32_MAX};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cr_assert_str_eq(tidy_dtype_name(wrong[i]), "invalid");
        assert_refused(tidy_tensor_new(HOST, wrong[i], SHAPE(1)), TIDY_ERROR_ARGUMENT, "no dtype");
    }
    assert_memory(0, 0, 0);
}

Test(dtypes, allow_scalars_empty_shapes_and_the_highest_rank)
{
    cr_assert_eq(describe(tidy_tensor_new(HOST, TIDY_F64, 0, NULL)).bytes, 8);
    tidy_tensor_info empty = describe(tidy_tensor_new(HOST, TIDY_F32, SHAPE(INT64_MAX, 9, 0)));
    cr_assert(empty.bytes == 0 && empty.dims[0] == INT64_MAX && empty.dims[1] == 9);
    int64_t dims[TIDY_MAX_RANK];
    for (int i = 0; i < TIDY_MAX_RANK; i++) dims[i] = i % 21 ? 1 : 2;
    tidy_tensor_info deep = describe(tidy_tensor_new(HOST, TIDY_U8, TIDY_MAX_RANK, dims));
    cr_assert_arr_eq(deep.dims, dims, sizeof dims);
    assert_memory(3, 3, 24);
}
