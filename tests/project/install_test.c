#include <stdio.h>

#include "support/support.h"

#define CONSUMER TEST_SOURCE_ROOT "/tests/project/consumer.c"

/* Installs into one folder and moves it to another, so that no path can have been baked in. */
static const char *install(void)
{
    const char *first = test_path("first");
    assert_status(test_run(CMAKE, "--install", BUILD, "--prefix", first), 0);
    cr_assert_eq(rename(first, test_path("moved")), 0);
    return test_path("moved");
}

Test(install, serves_a_program_built_with_pkg_config)
{
    const char *prefix = install();
    const char *app = test_path("app");
    const char *const *environment =
        WORDS(test_format("PKG_CONFIG_PATH=%s/" LIBDIR "/pkgconfig", prefix));
    const char *script = "pkg-config --modversion tidyscope && "
                         "\"$0\" -g \"$1\" -o \"$2\" $(pkg-config --cflags --libs tidyscope) "
                         "-Wl,-rpath,\"$(pkg-config --variable=libdir tidyscope)\"";
    const char *source = CONSUMER;
    test_result built = test_execute((test_command){
        .words = WORDS("sh", "-c", script, COMPILER, source, app), .environment = environment});
    assert_status(built, 0);

    const char *command = test_format("%s/bin/tidyscope", prefix);
    test_result fixed = test_run(command, "run", "-o", test_path("fixed"), "--", app, "fixed");
    assert_status(fixed, 0);
    cr_assert_str_eq(fixed.out, built.out);
    assert_status(test_run(command, "run", "-o", test_path("leaky"), "--", app), 23);
    assert_blames(test_only_finding(test_report(test_path("leaky")), NULL), source, "LEAK");
}

Test(install, preloads_its_own_probes_and_library)
{
    const char *prefix = install();
    test_result result = test_run(test_format("%s/bin/tidyscope", prefix), "run", "--allow-empty",
                                  "-o", test_path("out"), "--", "cat", "/proc/self/maps");
    assert_status(result, 0);
    assert_contains(result.out, "/moved/" LIBDIR "/tidyscope/libtidyscope-probe-tensorflow.so");
    assert_contains(result.out, "/moved/" LIBDIR "/libtidyscope.so");
    assert_lacks(result.out, BUILD "/");
    /* Loaded this early, the system's copy would break an engine that brings a newer one. */
    assert_lacks(result.out, "libstdc++");
    assert_lacks(result.out, "libjansson");
}

Test(install, is_configured_without_criterion_when_tests_are_off)
{
    const char *folder = test_path("build");
    const char *compiler = "-DCMAKE_C_COMPILER=" COMPILER;
    assert_status(test_run(CMAKE, "-S", TEST_SOURCE_ROOT, "-B", folder, "-G", GENERATOR, compiler,
                           "-DBUILD_TESTING=OFF"),
                  0);
    const char *cache = test_read_file(test_format("%s/CMakeCache.txt", folder));
    assert_contains(cache, "JANSSON_FOUND");
    assert_lacks(cache, "CRITERION");
    assert_lacks(cache, "CMAKE_CXX_COMPILER:");
}
