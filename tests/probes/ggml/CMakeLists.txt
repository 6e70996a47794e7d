tidyscope_needs(ggml found ENGINES ggml)
if(NOT found)
  return()
endif()

set(root ${TIDYSCOPE_ENGINES}/ggml)
add_library(ggml_headers INTERFACE)
target_include_directories(ggml_headers SYSTEM INTERFACE ${root}/include)
target_include_directories(ggml_headers INTERFACE ${PROJECT_SOURCE_DIR}/probes ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(ggml_headers INTERFACE -O0 -g)
# The engine's own dependencies are newer than the system's, and are found when it is loaded.
target_link_options(ggml_headers INTERFACE LINKER:--allow-shlib-undefined)

add_library(ggml_declarations OBJECT declarations.c)
target_link_libraries(ggml_declarations PRIVATE ggml_headers)
add_executable(ggml_serve programs/serve.c)
add_library(ggml_serve_module MODULE programs/serve.c)
add_executable(ggml_write_model programs/write_model.c)
add_library(ggml_plugin MODULE programs/plugin.c)
foreach(program ggml_serve ggml_serve_module ggml_write_model ggml_plugin)
  target_link_libraries(${program} PRIVATE ggml_headers ${root}/lib/libggml-base.so ${root}/lib/libggml-cpu.so)
endforeach()

# A second copy of the real library, under another name, as Python's wheels carry theirs.
set(copy ${CMAKE_CURRENT_BINARY_DIR}/libggml-copy.so.0)
add_custom_command(OUTPUT ${copy} DEPENDS ${root}/.installed VERBATIM
  COMMAND sh -c [[LC_ALL=C sed 's/libggml-base\.so\.0/libggml-copy.so.0/' "$0" >"$1"]]
          ${root}/lib/libggml-base.so ${copy})
add_library(ggml_other_plugin MODULE programs/plugin.c ${copy})
target_link_directories(ggml_other_plugin PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ggml_other_plugin PRIVATE ggml_headers -l:libggml-copy.so.0)
add_executable(ggml_two_copies programs/two_copies.c)
target_link_libraries(ggml_two_copies PRIVATE ${CMAKE_DL_LIBS})

tidyscope_suite(ggml probe_checks)
target_compile_definitions(ggml_tests PRIVATE
  SERVE="$<TARGET_FILE:ggml_serve>" SERVE_MODULE="$<TARGET_FILE:ggml_serve_module>"
  LOADER="$<TARGET_FILE:probe_loader>" TWO_COPIES="$<TARGET_FILE:ggml_two_copies>"
  PLUGIN="$<TARGET_FILE:ggml_plugin>" OTHER_PLUGIN="$<TARGET_FILE:ggml_other_plugin>"
  WRITE_MODEL="$<TARGET_FILE:ggml_write_model>" LLAMA_BENCH="${root}/bin/llama-bench"
  SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs/serve.c")
add_dependencies(ggml_tests ggml_declarations ggml_serve ggml_serve_module ggml_write_model ggml_plugin
                 ggml_other_plugin ggml_two_copies probe_loader tidyscope_cli tidyscope_probes)
