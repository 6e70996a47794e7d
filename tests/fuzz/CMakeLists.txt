# libFuzzer targets, which exist only in a clang build. Each runs briefly as a test; for longer, run
# the program by hand on its corpus folder with -max_total_time=600.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  return()
endif()

include(CheckCSourceCompiles)
set(fuzz_flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
list(JOIN fuzz_flags " " CMAKE_REQUIRED_FLAGS)
check_c_source_compiles("int LLVMFuzzerTestOneInput(void) { return 0; }" libFuzzer)
tidyscope_needs(fuzz found FOUND libFuzzer)
if(NOT found)
  return()
endif()

# tidyscope_fuzzer(<name> <pattern>...) builds <name>_fuzz.c with the files of lib/ that match, which
# are compiled again so that the fuzzer sees their branches.
function(tidyscope_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/lib/ OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name}_fuzz ${name}_fuzz.c ${sources})
  target_compile_options(${name}_fuzz PRIVATE ${fuzz_flags})
  target_link_options(${name}_fuzz PRIVATE ${fuzz_flags})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus)
  add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz -runs=10000 -seed=1 ${name}_corpus)
endfunction()

tidyscope_fuzzer(reader record/*.c profile/profile.c stack/table.c base/text.c base/mem.c)
target_link_libraries(reader_fuzz PRIVATE tidyscope_reader)
add_dependencies(reader_fuzz write_examples)
add_custom_command(TARGET reader_fuzz POST_BUILD COMMAND write_examples reader_corpus)

tidyscope_fuzzer(options base/options.c base/text.c base/mem.c report/report.c)
target_link_libraries(options_fuzz PRIVATE tidyscope_report)
configure_file(seeds/options options_corpus/seed COPYONLY)

foreach(name baseline suppressions)
  tidyscope_fuzzer(${name} gate/${name}.c record/scan.c base/text.c base/mem.c)
  target_link_libraries(${name}_fuzz PRIVATE tidyscope_gate)
  configure_file(seeds/${name} ${name}_corpus/seed COPYONLY)
endforeach()
