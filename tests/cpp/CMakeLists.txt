find_package(GTest QUIET)
tidyscope_needs(cpp found FOUND GTest_FOUND)
if(NOT found)
  return()
endif()

add_library(cpp_objects OBJECT raii_test.cpp)
target_compile_features(cpp_objects PRIVATE cxx_std_17)
target_compile_options(cpp_objects PRIVATE -O0)
target_include_directories(cpp_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cpp_objects PUBLIC GTest::gtest_main)
add_executable(cpp_tests)
target_link_libraries(cpp_tests PRIVATE cpp_objects tidyscope)
add_executable(cpp_release_tests)
target_link_libraries(cpp_release_tests PRIVATE cpp_objects tidyscope_release)

# But for the kernel that leaks on purpose, no destructor may leave a finding.
add_test(NAME cpp COMMAND tidyscope_cli run --strict -- $<TARGET_FILE:cpp_tests>
                          --gtest_filter=-Kernel.*)
add_test(NAME cpp_kernel COMMAND cpp_tests --gtest_filter=Kernel.*)
add_test(NAME cpp_release COMMAND cpp_release_tests)
add_dependencies(cpp_tests tidyscope_cli)
