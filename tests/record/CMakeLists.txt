add_library(tidyscope_record_example STATIC example.c describe.c)
target_include_directories(tidyscope_record_example PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tidyscope_record_example PUBLIC tidyscope_profile)

# It links neither jansson nor zlib, as a host does not.
add_executable(write_examples write_examples.c)
target_link_libraries(write_examples PRIVATE tidyscope_record_example tidyscope_record)

tidyscope_needs(record found PROGRAMS jq)
if(found)
  tidyscope_suite(record tidyscope_record_example tidyscope_reader tidyscope_test_support)
  target_sources(record_tests PRIVATE checks.c)
endif()
