add_executable(gate_subject subject.c)

set(shifted "${CMAKE_CURRENT_BINARY_DIR}/moved & shifted/subject.c")
file(READ subject.c source)
file(CONFIGURE OUTPUT ${shifted} CONTENT "\n\n\n\n\n\n\n@source@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS subject.c)
add_executable(gate_shifted ${shifted})
target_compile_options(gate_shifted PRIVATE -O0)

foreach(program gate_subject gate_shifted)
  target_link_libraries(${program} PRIVATE tidyscope)
  target_compile_options(${program} PRIVATE -g -fno-optimize-sibling-calls)
endforeach()

add_library(gate_helpers INTERFACE)
target_link_libraries(gate_helpers INTERFACE tidyscope_test_support)
target_compile_definitions(gate_helpers INTERFACE
  SUBJECT="$<TARGET_FILE:gate_subject>" SHIFTED="$<TARGET_FILE:gate_shifted>")
add_dependencies(gate_helpers tidyscope_cli gate_subject gate_shifted)

tidyscope_needs(gate found PROGRAMS jq)
if(found)
  tidyscope_suite(gate gate_helpers)
endif()

# A format that a real consumer checks.
function(gate_format_test name)
  add_executable(${name}_tests ${name}_check.c)
  target_link_libraries(${name}_tests PRIVATE gate_helpers)
  target_compile_definitions(${name}_tests PRIVATE ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests --timeout 300)
endfunction()

foreach(python python3 /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import junitparser" RESULT_VARIABLE failed
                  OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(python3-junitparser ${python})
  endif()
endforeach()
tidyscope_needs(junit found PROGRAMS xmllint FOUND python3-junitparser)
if(found)
  gate_format_test(junit PYTHON="${python3-junitparser}")
endif()

tidyscope_needs(sarif found ENGINES sarif PROGRAMS node)
if(found)
  gate_format_test(sarif SARIF_ENGINE="${TIDYSCOPE_ENGINES}/sarif")
endif()
