#include <sys/stat.h>

#include "support/support.h"

static const char *row(test_result run, const char *title)
{
    assert_status(run, 0);
    const char *found = strstr(run.out, test_format(" %-20s ", title));
    cr_assert_not_null(found, "%s", run.out);
    while (found[-1] != '\n') found--;
    return test_format("%.*s", (int)strcspn(found, "\n"), found);
}

static const char *make_file(const char *folder, const char *name)
{
    assert_status(test_run("mkdir", "-p", test_path(folder)), 0);
    const char *path = test_format("%s/%s", test_path(folder), name);
    test_write_file(path, "");
    cr_assert_eq(chmod(path, 0700), 0);
    return path;
}

Test(doctor, finds_what_a_build_has)
{
    test_result run = test_tidyscope("doctor");
    assert_contains(row(run, "libunwind"), "  ok ");
    assert_contains(row(run, "libdw"), "/libdw.so.1");
    assert_contains(row(run, "TensorFlow probe"), "/libtidyscope-probe-tensorflow.so");
}

Test(doctor, lists_every_probe_that_is_built)
{
    test_result run = test_tidyscope("doctor");
    size_t count = 0;
    const char *const *probes =
        test_glob(test_format("%.*s/../" PROBE_DIR "/libtidyscope-probe-*.so",
                              (int)(strrchr(TEST_TIDYSCOPE, '/') - TEST_TIDYSCOPE), TEST_TIDYSCOPE),
                  &count);
    cr_assert_gt(count, 0);
    for (; *probes; probes++) assert_contains(run.out, strrchr(*probes, '/'));
}

Test(doctor, finds_engines_and_programs_in_the_users_environment)
{
    const char *torch = make_file("venv/lib/python3.12/site-packages/torch/lib", "libtorch_cpu.so");
    const char *ggml = make_file("libraries", "libggml-base.so.0");
    const char *browser = make_file("opt", "browser");
    const char *node = make_file("bin", "node");
    make_file("node_modules/@tensorflow/tfjs-core", "package.json");
    test_result run = test_execute((test_command){
        .words = WORDS(TEST_TIDYSCOPE, "doctor"),
        .directory = test_path("opt"),
        .environment = WORDS(test_format("VIRTUAL_ENV=%s", test_path("venv")), "PYTHONPATH",
                             test_format("LD_LIBRARY_PATH=/absent::%s", test_path("libraries")),
                             test_format("CHROME_PATH=%s", browser),
                             test_format("PATH=%s", test_path("bin")))});
    assert_contains(row(run, "PyTorch"), torch);
    assert_contains(row(run, "ggml"), ggml);
    assert_contains(row(run, "Chromium"), browser);
    assert_contains(row(run, "Node.js"), node);
    assert_contains(row(run, "TensorFlow.js"), test_path("node_modules/@tensorflow/tfjs-core"));
}

Test(doctor, says_what_to_do_about_each_gap)
{
    make_file("bin", "tidyscope");
    make_file("libraries", "libcuda.so.1");
    assert_status(test_run("cp", TEST_TIDYSCOPE, test_path("bin/tidyscope")), 0);
    test_result run = test_execute((test_command){
        .words = WORDS(test_path("bin/tidyscope"), "doctor"),
        .environment = WORDS("PATH=/absent", "CHROME_PATH",
                             test_format("LD_LIBRARY_PATH=%s", test_path("libraries")))});
    assert_contains(row(run, "CUDA probe"), "missing");
    assert_contains(row(run, "CUDA probe"), "CUDAToolkit_ROOT");
    assert_contains(row(run, "Node.js"), "install Node.js");
    assert_contains(row(run, "Chromium"), "set CHROME_PATH");
    assert_contains(row(run, "NVIDIA driver"), "install NVIDIA's driver");
    assert_contains(row(run, "CUPTI"), "there is no CUDA probe");
}

Test(doctor, takes_no_operand)
{
    assert_status(test_tidyscope("doctor", "cuda"), 2);
}
