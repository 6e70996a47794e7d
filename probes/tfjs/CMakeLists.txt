# The JavaScript is copied as it is, beside the addon. Building needs neither Node nor its headers.
set(destination ${TIDYSCOPE_PROBE_DIR}/tfjs)

add_library(tidyscope_probe_tfjs MODULE addon/addon.c addon/values.c)
target_include_directories(tidyscope_probe_tfjs PRIVATE ${PROJECT_SOURCE_DIR}/probes)
target_link_libraries(tidyscope_probe_tfjs PRIVATE tidyscope ${CMAKE_DL_LIBS})
set_target_properties(tidyscope_probe_tfjs PROPERTIES
  PREFIX "" OUTPUT_NAME tidyscope SUFFIX .node
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination}
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../..")
install(TARGETS tidyscope_probe_tfjs LIBRARY DESTINATION ${destination})

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.js package.json)
foreach(script IN LISTS scripts)
  configure_file(${script} ${PROJECT_BINARY_DIR}/${destination}/${script} COPYONLY)
  get_filename_component(folder ${script} DIRECTORY)
  install(FILES ${script} DESTINATION ${destination}/${folder})
endforeach()
add_dependencies(tidyscope_probes tidyscope_probe_tfjs)
