# What `cmake --install` gives, apart from the probes. An installation can be moved as a whole: its
# parts find each other by relative paths.

install(TARGETS tidyscope tidyscope_cli)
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
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tidyscope.pc.in tidyscope.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tidyscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
tidyscope_install_pkg_config()
