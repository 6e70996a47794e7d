# What a program is told where CUDA is not to be had. These tests need no Toolkit.
add_executable(gpu_ask ask.c)
target_link_libraries(gpu_ask PRIVATE tidyscope)

tidyscope_suite(cuda_absent tidyscope_test_support)
add_dependencies(cuda_absent_tests gpu_ask)
target_compile_definitions(cuda_absent_tests PRIVATE ASK="$<TARGET_FILE:gpu_ask>"
                           WITH_TOOLKIT=$<BOOL:${TIDYSCOPE_CUDA_TOOLKIT}>)
if(TIDYSCOPE_CUDA_TOOLKIT)
  find_library(TIDYSCOPE_CUDA_STUB cuda NO_DEFAULT_PATH
               HINTS ${TIDYSCOPE_CUDA_INCLUDE}/../lib64/stubs ${TIDYSCOPE_CUDA_INCLUDE}/../lib/stubs)
endif()
if(TIDYSCOPE_CUDA_TOOLKIT AND TIDYSCOPE_CUDA_STUB)
  target_compile_definitions(cuda_absent_tests PRIVATE STUB="${TIDYSCOPE_CUDA_STUB}")
endif()
