tidyscope_suite(scenarios tidyscope tidyscope_test_support m)
target_sources(scenarios_tests PRIVATE scenario.c)
add_dependencies(scenarios_tests tidyscope_cli starved)

add_executable(starved programs/starved.c)
target_link_libraries(starved PRIVATE tidyscope)
target_compile_definitions(scenarios_tests PRIVATE STARVED="$<TARGET_FILE:starved>")
