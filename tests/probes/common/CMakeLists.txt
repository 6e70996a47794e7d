# Other probes' tests use these two.
add_executable(probe_loader loader.c)
target_link_libraries(probe_loader PRIVATE ${CMAKE_DL_LIBS})

add_library(probe_checks STATIC checks.c)
target_include_directories(probe_checks PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(probe_checks PUBLIC tidyscope_test_support)

add_library(sample_library SHARED sample_library.c)
target_link_libraries(sample_library PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
add_library(sample_hooks MODULE sample_hooks.c)
target_link_libraries(sample_hooks PRIVATE tidyscope_probe_common)
add_executable(sample_host sample_host.c)
target_link_libraries(sample_host PRIVATE sample_library)
set_target_properties(sample_host PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(sample_plugin MODULE sample_host.c)
target_link_libraries(sample_plugin PRIVATE sample_library)

tidyscope_suite(interpose tidyscope_test_support tidyscope_probe_common)
add_library(sample_old_hash MODULE sample_library.c)
target_link_libraries(sample_old_hash PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(sample_old_hash PRIVATE LINKER:--hash-style=sysv)
target_compile_definitions(interpose_tests PRIVATE
  LIBRARY="$<TARGET_FILE:sample_library>" OLD_HASH="$<TARGET_FILE:sample_old_hash>"
  HOOKS="$<TARGET_FILE:sample_hooks>" HOST="$<TARGET_FILE:sample_host>"
  PLUGIN="$<TARGET_FILE:sample_plugin>" LOADER="$<TARGET_FILE:probe_loader>")
add_dependencies(interpose_tests sample_hooks sample_host sample_plugin sample_old_hash probe_loader)
