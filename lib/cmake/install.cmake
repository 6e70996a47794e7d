# What `cmake --install` gives, apart from the probes. An installation can be moved as a whole: its
# parts find each other by relative paths.

set(tidyscope_targets tidyscope tidyscope_release tidyscope_cli)
if(TARGET tidyscope_static)
  list(APPEND tidyscope_targets tidyscope_static)
endif()
install(TARGETS ${tidyscope_targets} EXPORT tidyscope INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tidyscope TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

function(tidyscope_install_pkg_config)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
             OUTPUT_VARIABLE up)
  set(pc_prefix "\${pcfiledir}/${up}")
  foreach(kind LIBDIR INCLUDEDIR)
    # An absolute folder replaces the prefix.
    cmake_path(APPEND pc_${kind} "\${prefix}" ${CMAKE_INSTALL_${kind}})
  endforeach()
  foreach(pc_name tidyscope tidyscope-release)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tidyscope.pc.in ${pc_name}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${pc_name}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endforeach()
endfunction()
tidyscope_install_pkg_config()

function(tidyscope_install_cmake_package)
  include(CMakePackageConfigHelpers)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/tidyscope)
  set(version_file ${CMAKE_CURRENT_BINARY_DIR}/tidyscopeConfigVersion.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion)
  install(EXPORT tidyscope NAMESPACE tidyscope:: FILE tidyscopeTargets.cmake DESTINATION ${destination})
  install(FILES ${version_file} ${here}/tidyscopeConfig.cmake ${here}/tidyscopeTesting.cmake
                ${here}/tidyscopeCTest.cmake DESTINATION ${destination})
endfunction()
tidyscope_install_cmake_package()

# For a parent project, which finds no package.
include(${CMAKE_CURRENT_LIST_DIR}/tidyscopeTesting.cmake)

# The command writes its own page, from the tables behind --help.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT tidyscope.1 COMMAND tidyscope_cli --man > tidyscope.1 DEPENDS tidyscope_cli)
  add_custom_target(tidyscope_man ALL DEPENDS tidyscope.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tidyscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
endif()
