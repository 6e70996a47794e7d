#include "diagnose/blame.h"

#include "support/stacks.h"
#include "support/support.h"

static profile evidence = {.process.directory = "/home/me/app"};

static void finish(void)
{
    profile_destroy(&evidence);
}

TestSuite(blame, .fini = finish);

static const char *described(finding_place place)
{
    text words = {0};
    blame_describe_place(&evidence, place, &words);
    return test_hold(words.data);
}

static void check_users(const test_frame *frames, size_t count, bool wanted)
{
    for (size_t i = 0; i < count; i++) {
        finding_place place = {test_stack_of(&evidence.stacks, &frames[i], 1), 0};
        stack_cursor at;
        cr_assert(finding_place_locate(&evidence, place, &at));
        cr_expect_eq(blame_is_user(&evidence, &at), wanted, "%zu: %s", i, described(place));
    }
}

Test(blame, passes_over_tidyscope_engines_and_the_system)
{
    static const test_frame frames[] = {
        FRAME_IN("/opt/t/lib/libtidyscope.so.0", "tidy_run", "/src/lib/engine/scope.c", 1),
        FRAME_IN("/opt/t/lib/tidyscope/libtidyscope-probe-tensorflow.so", "TFE_Execute"),
        PROGRAM_FRAME("tidy_memory", "/opt/t/include/tidyscope/memory.h", 1),
        FRAME_IN("/usr/lib/x86_64-linux-gnu/libglib-2.0.so.0", "g_main_loop_run"),
        FRAME_IN("/opt/conda/lib/libstdc++.so.6", NULL),
        PROGRAM_FRAME("push_back", "/usr/bin/../lib/gcc/x/12/../../../../include/c++/12/vector", 1),
        PROGRAM_FRAME("void std::vector<T, A<T> >::_M_realloc_insert<T>(T&&)"),
        PROGRAM_FRAME("_start"),
        PROGRAM_FRAME("cudaMalloc"),
        PROGRAM_FRAME("libcudart_static_4d8b33a1"),
        FRAME_IN("/opt/conda/lib/libtensorflow_framework.so.2", NULL),
        PROGRAM_FRAME("at::zeros", "/opt/libtorch/include/ATen/ops/zeros.h", 1),
        PROGRAM_FRAME("Run", "/opt/ort/include/onnxruntime_cxx_inline.h", 1),
        PROGRAM_FRAME("ggml_init", "/home/me/app/ggml/src/ggml.c", 1),
        FRAME_IN("/home/me/app/venv/lib/site-packages/fast/_fast.so", "run"),
        FRAME_IN(NULL, "tidy", "/home/me/app/node_modules/@tensorflow/tfjs/index.js", 1),
        FRAME_IN(NULL, "wrap", "/home/me/app/hook.js", 1, .library = true),
        FRAME_IN("/opt/conda/bin/python3.13t", "main", .program = true),
        FRAME_IN("/usr/local/bin/node", NULL, .program = true),
    };
    check_users(frames, COUNT_OF(frames), false);
}

Test(blame, knows_the_users_code_wherever_it_lives)
{
    static const test_frame frames[] = {
        FRAME_IN("/usr/lib/camera/daemon", NULL, .program = true),
        FRAME_IN("/srv/node_server", "main", .program = true),
        FRAME_IN("/usr/local/lib/libmodel.so", "predict"),
        FRAME_IN("/home/me/lib/libtorchlight.so", "shine"),
        FRAME_IN("/src/tidyscope/build/tests/libplugin.so", "f", "/src/tidyscope/tests/plugin.c",
                 1),
        PROGRAM_FRAME("main", "/src/tidyscope/tests/probes/tensorflow/decode.c", 1),
        PROGRAM_FRAME("load", "/home/me/tensorflow/load.h", 1),
        PROGRAM_FRAME("load", "/home/me/include/tensorflow/load.c", 1),
        PROGRAM_FRAME("std::vector<int, std::allocator<int> > load<int>(std::size_t)"),
        PROGRAM_FRAME("cudaUpload(float*)"),
        PROGRAM_FRAME("cudaStage", "/home/me/app/cudaGraphs.cu", 1),
        FRAME_IN(NULL, "detect", "/home/me/app/index.js", 1),
    };
    check_users(frames, COUNT_OF(frames), true);
}

Test(blame, goes_past_skipped_wrappers_but_not_for_a_kernel)
{
    uint32_t stack = test_stack(
        &evidence.stacks, PROGRAM_FRAME("tidy_x", "/usr/include/tidyscope/x.h", 3, .inlined = true),
        PROGRAM_FRAME("make", "/home/me/app/util/make.c", 5), FRAME_IN("/opt/libwrap.so", "pass"),
        PROGRAM_FRAME("load_photo", "/home/me/app/photos.c", 41));
    cr_assert_str_eq(described(blame_user(&evidence, stack)), "util/make.c:5 in make");
    cr_assert(array_push(&evidence.context.skips, "^util/"));
    cr_assert_str_eq(described(blame_user(&evidence, stack)), "pass (libwrap.so+0x1010)");
    cr_assert(array_push(&evidence.context.skips, "libwrap"));
    cr_assert_str_eq(described(blame_user(&evidence, stack)), "photos.c:41 in load_photo");
    cr_assert_str_eq(described(blame_innermost(&evidence, stack)), "util/make.c:5 in make");
}

Test(blame, settles_for_the_engine_and_not_a_stripped_entry_point)
{
    uint32_t stack = test_stack(&evidence.stacks, FRAME_IN("/x/libtidyscope-probe-a.so", "hook"),
                                FRAME_IN("/x/libggml-base.so", NULL),
                                FRAME_IN("/x/libc.so.6", NULL), PROGRAM_FRAME(NULL));
    cr_assert_str_eq(described(blame_user(&evidence, stack)), "libggml-base.so+0x1010");
    cr_assert_str_eq(described(blame_user(&evidence, 0)), "an unknown place");
}

Test(blame, shortens_only_paths_inside_the_directory)
{
    cr_assert_str_eq(blame_short_path(&evidence, "/home/me/app/./a.c"), "a.c");
    cr_assert_str_eq(blame_short_path(&evidence, "/home/me/apple/a.c"), "/home/me/apple/a.c");
}

Test(blame, hashes_copies_of_a_line_alike)
{
    stack_cursor at =
        stack_walk(&evidence.stacks,
                   test_stack(&evidence.stacks, PROGRAM_FRAME("f", "/a.c", 4),
                              PROGRAM_FRAME("f.cold", "/a.c", 4), PROGRAM_FRAME("f", "/a.c", 5),
                              PROGRAM_FRAME("g"), PROGRAM_FRAME("g")));
    uint64_t hashes[5] = {0};
    while (stack_next(&at)) hashes[at.position] = blame_line_hash(&at);
    cr_assert_eq(hashes[0], hashes[1]);
    cr_assert_neq(hashes[1], hashes[2]);
    cr_assert_neq(hashes[3], hashes[4]);
}

Test(blame, names_each_kind_both_ways)
{
    cr_assert_eq(finding_kind_parse("kernel-leak"), TIDY_FINDING_KERNEL_LEAK);
    cr_assert_eq(finding_kind_parse("unknown"), 0);
    cr_assert_str_eq(finding_kind_name(TIDY_FINDING_UNRELEASED), "unreleased");
    cr_assert_str_eq(finding_severity_name(finding_kind_severity(TIDY_FINDING_PAGING)), "warning");
}
