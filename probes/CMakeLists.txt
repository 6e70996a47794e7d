set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_custom_target(tidyscope_probes)

# tidyscope_probe(<name> <source>...)
#
# Builds and installs libtidyscope-probe-<name>.so, as the target tidyscope_probe_<name>.
# `tidyscope run` preloads every such file into every program, so a probe is pure C, links no
# engine, and does nothing until its engine is called.
function(tidyscope_probe name)
  set(probe tidyscope_probe_${name})
  add_library(${probe} MODULE ${ARGN})
  target_link_libraries(${probe} PRIVATE tidyscope_probe_common tidyscope)
  target_link_options(${probe} PRIVATE LINKER:-z,defs)
  # A hook stays on the stack, where it names the engine's function that was called.
  target_compile_options(${probe} PRIVATE -fno-optimize-sibling-calls)
  set_target_properties(${probe} PROPERTIES
    OUTPUT_NAME tidyscope-probe-${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TIDYSCOPE_PROBE_DIR}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${probe} LIBRARY DESTINATION ${TIDYSCOPE_PROBE_DIR})
  add_dependencies(tidyscope_probes ${probe})
endfunction()

# tidyscope_hot_probe(<name> <source>...)
#
# One that stands in the way of every op. It is only ever preloaded, so its thread-local words can
# be read with no call into the loader.
function(tidyscope_hot_probe name)
  tidyscope_probe(${name} ${ARGN})
  target_compile_options(tidyscope_probe_${name} PRIVATE -ftls-model=initial-exec -fno-plt)
endfunction()

file(GLOB probe_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS probe_lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
