if(TARGET tidyscope_probe_nvtx AND EXISTS ${TIDYSCOPE_CUDA_INCLUDE}/nvtx3/nvToolsExtMem.h)
  set(nvToolsExtMem.h TRUE)
endif()
tidyscope_needs(nvtx found FOUND TIDYSCOPE_CUDA_TOOLKIT nvToolsExtMem.h)
if(NOT found)
  return()
endif()

include_directories(SYSTEM ${TIDYSCOPE_CUDA_INCLUDE})
add_compile_options(-g -fno-optimize-sibling-calls)

add_library(nvtx_module SHARED module.cpp)
add_executable(nvtx_annotated annotated.c)
target_link_libraries(nvtx_annotated PRIVATE nvtx_module tidyscope Threads::Threads ${CMAKE_DL_LIBS})
add_executable(nvtx_arena arena.c)
target_link_libraries(nvtx_arena PRIVATE ${CMAKE_DL_LIBS})

tidyscope_suite(nvtx tidyscope_test_support)
add_dependencies(nvtx_tests nvtx_annotated nvtx_arena tidyscope_cli tidyscope_probes)
target_compile_definitions(nvtx_tests PRIVATE ANNOTATED="$<TARGET_FILE:nvtx_annotated>"
  ARENA="$<TARGET_FILE:nvtx_arena>" ARENA_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/arena.c")
