add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR})
add_test(NAME layers_check COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh)
add_test(NAME headers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh ${PROJECT_SOURCE_DIR}/include
                              ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})

tidyscope_suite(install tidyscope_test_support)
target_compile_definitions(install_tests PRIVATE
  CMAKE="${CMAKE_COMMAND}" GENERATOR="${CMAKE_GENERATOR}" COMPILER="${CMAKE_C_COMPILER}"
  BUILD="${PROJECT_BINARY_DIR}" LIBDIR="${CMAKE_INSTALL_LIBDIR}")
add_dependencies(install_tests tidyscope tidyscope_cli tidyscope_probes)

add_test(NAME needs COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/needs_test.sh ${PROJECT_SOURCE_DIR}
                            ${CMAKE_COMMAND} ${CMAKE_CTEST_COMMAND} ${CMAKE_GENERATOR})
