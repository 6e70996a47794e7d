add_executable(compatibility_program v1/program.c v1/abi.c)
target_link_libraries(compatibility_program PRIVATE tidyscope)

tidyscope_suite(compatibility tidyscope_test_support)
add_dependencies(compatibility_tests tidyscope_cli compatibility_program)
target_compile_definitions(compatibility_tests PRIVATE
  PROGRAM="$<TARGET_FILE:compatibility_program>" LIBRARY="$<TARGET_FILE:tidyscope>")
