add_test(NAME exports COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${PROJECT_SOURCE_DIR}
                              $<TARGET_FILE_DIR:tidyscope>)
add_test(NAME disable COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/disable.sh ${PROJECT_SOURCE_DIR}/include
                              $<TARGET_FILE_DIR:tidyscope> ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})

set(static_library "")
if(TARGET tidyscope_static)
  set(static_library TRUE)
endif()
tidyscope_needs(libraries found FOUND static_library)
if(NOT found)
  return()
endif()

tidyscope_suite(libraries tidyscope_test_support)
foreach(library tidyscope release static)
  add_executable(subject_of_${library} subject.c)
  target_link_libraries(subject_of_${library} PRIVATE tidyscope::${library})
  target_compile_options(subject_of_${library} PRIVATE -g)
  # A probe must not bind to what the program exports.
  set_target_properties(subject_of_${library} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(libraries_tests subject_of_${library})
endforeach()
add_library(noting_probe MODULE noting_probe.c)
target_link_libraries(noting_probe PRIVATE tidyscope)
add_library(static_plugin MODULE noting_probe.c)
target_link_libraries(static_plugin PRIVATE tidyscope::static)
add_executable(plugin_loader loader.c)
target_link_libraries(plugin_loader PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(libraries_tests static_plugin plugin_loader noting_probe tidyscope_cli tidyscope_probes)
target_compile_definitions(libraries_tests PRIVATE
  FULL="$<TARGET_FILE:subject_of_tidyscope>" RELEASE="$<TARGET_FILE:subject_of_release>"
  STATIC="$<TARGET_FILE:subject_of_static>" NOTING_PROBE="$<TARGET_FILE:noting_probe>"
  PLUGIN="$<TARGET_FILE:static_plugin>" LOADER="$<TARGET_FILE:plugin_loader>")
