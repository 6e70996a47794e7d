pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
include(needs.cmake)

# Builds the calling folder's *_test.c files into one Criterion program, and registers it.
function(tidyscope_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.c)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE PkgConfig::CRITERION ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests --timeout 300)
endfunction()

file(GLOB suite_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS suite_lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
