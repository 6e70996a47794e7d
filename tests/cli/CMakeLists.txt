add_executable(cli_subject subject.c)
target_link_libraries(cli_subject PRIVATE tidyscope)
target_compile_options(cli_subject PRIVATE -g)

add_library(cli_marker_probe MODULE marker_probe.c)

tidyscope_suite(cli tidyscope_test_support)
add_dependencies(cli_tests tidyscope_cli tidyscope_probes cli_subject cli_marker_probe)
target_compile_definitions(cli_tests PRIVATE
  SUBJECT="$<TARGET_FILE:cli_subject>" SUBJECT_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/subject.c"
  MARKER_PROBE="$<TARGET_FILE:cli_marker_probe>" PROBE_DIR="${TIDYSCOPE_PROBE_DIR}")

foreach(python python3 /usr/bin/python3)
  execute_process(COMMAND ${python} -c "from jsonschema import Draft202012Validator"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(python3-jsonschema ${python})
  endif()
endforeach()
tidyscope_needs(report_schema found FOUND python3-jsonschema)
if(found)
  add_test(NAME report_schema
           COMMAND ${python3-jsonschema} ${CMAKE_CURRENT_SOURCE_DIR}/report_schema.py
                   ${PROJECT_SOURCE_DIR}/docs/schema/report.schema.json
                   $<TARGET_FILE:tidyscope_cli> $<TARGET_FILE:cli_subject>)
endif()
