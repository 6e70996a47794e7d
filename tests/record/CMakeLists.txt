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

# The distribution's own Python, which is the one that its jsonschema package is for.
execute_process(COMMAND /usr/bin/python3 -c "import jsonschema" RESULT_VARIABLE status ERROR_QUIET)
string(COMPARE EQUAL "${status}" 0 python3-jsonschema)
tidyscope_needs(record_schemas found FOUND python3-jsonschema)
if(found)
  add_test(NAME record_schemas
           COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/schema_test.py
                   ${PROJECT_SOURCE_DIR}/docs/schema $<TARGET_FILE:write_examples>)
endif()
