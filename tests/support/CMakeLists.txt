string(COMPARE NOTEQUAL "${TIDYSCOPE_SANITIZE}" "" sanitized)
add_library(tidyscope_test_support STATIC command.c files.c findings.c)
target_include_directories(tidyscope_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tidyscope_test_support PUBLIC tidyscope_base PkgConfig::CRITERION
                                                    PkgConfig::JANSSON)
target_compile_definitions(tidyscope_test_support PUBLIC
  TEST_TIDYSCOPE="${PROJECT_BINARY_DIR}/bin/tidyscope" TEST_SOURCE_ROOT="${PROJECT_SOURCE_DIR}"
  TEST_SANITIZED=${sanitized})

add_library(tidyscope_test_stacks STATIC stacks.c)
target_link_libraries(tidyscope_test_stacks PUBLIC tidyscope_test_support tidyscope_stack)

tidyscope_suite(support tidyscope_test_support)
