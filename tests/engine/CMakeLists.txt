# These tests hold for the release library too. Those that need stacks, names, findings or snapshots
# are in tests/evidence.
add_library(engine_helpers STATIC helpers.c)
target_include_directories(engine_helpers PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(engine_helpers PUBLIC tidyscope_test_support)

tidyscope_suite(engine engine_helpers tidyscope)
tidyscope_suite(engine_release engine_helpers tidyscope_release)

# A plain program, since ThreadSanitizer cannot run Criterion.
add_executable(engine_race race.c)
target_link_libraries(engine_race PRIVATE tidyscope Threads::Threads)
add_test(NAME engine_race COMMAND engine_race)
set_tests_properties(engine_race PROPERTIES TIMEOUT 300)
