tidyscope_needs(consumer found PROGRAMS git dpkg-deb mandoc)
if(NOT found)
  return()
endif()

tidyscope_suite(consumer tidyscope_test_support)
target_compile_definitions(consumer_tests PRIVATE
  CMAKE="${CMAKE_COMMAND}" CTEST="${CMAKE_CTEST_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}"
  GENERATOR="${CMAKE_GENERATOR}" COMPILER="${CMAKE_C_COMPILER}"
  LAUNCHER="${CMAKE_C_COMPILER_LAUNCHER}" BUILD="${PROJECT_BINARY_DIR}" LIBDIR="${CMAKE_INSTALL_LIBDIR}")
add_dependencies(consumer_tests ${tidyscope_targets} tidyscope_probes)
if(TARGET tidyscope_man)
  add_dependencies(consumer_tests tidyscope_man)
endif()
