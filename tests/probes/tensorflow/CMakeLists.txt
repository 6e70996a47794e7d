find_package(PNG QUIET)
tidyscope_needs(tensorflow found ENGINES tensorflow FOUND PNG_FOUND)
if(NOT found)
  return()
endif()

set(root ${TIDYSCOPE_ENGINES}/tensorflow)
add_library(tensorflow_engine INTERFACE)
target_include_directories(tensorflow_engine SYSTEM INTERFACE ${root}/include)
target_compile_features(tensorflow_engine INTERFACE cxx_std_17)
target_link_libraries(tensorflow_engine INTERFACE ${root}/lib/libtensorflow.so
                      ${root}/lib/libtensorflow_framework.so Threads::Threads)
# The engine's own dependencies are newer than the system's, and are found when it is loaded.
target_link_options(tensorflow_engine INTERFACE LINKER:--allow-shlib-undefined)

add_library(tensorflow_declarations OBJECT declarations.cpp)
add_executable(tensorflow_decode programs/decode.c)
add_library(tensorflow_plugin MODULE programs/decode.c)
add_executable(tensorflow_traps programs/traps.cpp programs/async.cpp programs/eager.cpp
                                programs/graph.cpp)
set(programs tensorflow_declarations tensorflow_decode tensorflow_plugin tensorflow_traps)
foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE tensorflow_engine)
  target_compile_options(${program} PRIVATE -g)
endforeach()
# Without it, a helper that ends in a call to the engine leaves no frame of its own.
target_compile_options(tensorflow_traps PRIVATE -O0)
target_include_directories(tensorflow_traps PRIVATE ${PROJECT_SOURCE_DIR}/tests)

tidyscope_suite(tensorflow probe_checks PNG::PNG)
target_sources(tensorflow_tests PRIVATE twins.c)
target_compile_definitions(tensorflow_tests PRIVATE
  DECODE="$<TARGET_FILE:tensorflow_decode>" PLUGIN="$<TARGET_FILE:tensorflow_plugin>"
  TRAPS="$<TARGET_FILE:tensorflow_traps>" LOADER="$<TARGET_FILE:probe_loader>"
  PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_dependencies(tensorflow_tests ${programs} probe_loader tidyscope_cli tidyscope_probe_tensorflow)
