if(TIDYSCOPE_TORCH_ROOT)
  set(root ${TIDYSCOPE_TORCH_ROOT})
  set(engine "")
else()
  set(root ${TIDYSCOPE_ENGINES}/torch)
  set(engine torch)
endif()
if(TARGET tidyscope_probe_torch)
  set(TORCH_PROBE_BUILT TRUE)
endif()
# The root is a Python's prefix, or its site-packages/torch.
find_program(TORCH_PYTHON python3 PATHS ${root}/bin ${root}/../../../../bin NO_DEFAULT_PATH NO_CACHE)
tidyscope_needs(torch found ENGINES ${engine} FOUND TORCH_PROBE_BUILT)
if(NOT found)
  return()
endif()

# Conda's site-packages has only links to the libraries, which find their own by where they lie.
file(REAL_PATH ${root}/lib/libc10.so core)
get_filename_component(libraries ${core} DIRECTORY)

add_executable(torch_serve programs/serve.cpp)
target_compile_features(torch_serve PRIVATE cxx_std_20)
find_path(headers ATen/core/Tensor.h PATHS ${root}/include ${root}/../../../../include NO_DEFAULT_PATH
          NO_CACHE REQUIRED)
target_include_directories(torch_serve SYSTEM PRIVATE ${headers})
target_link_libraries(torch_serve PRIVATE ${libraries}/libtorch_cpu.so Threads::Threads)
target_compile_options(torch_serve PRIVATE -O0 -g1)
add_executable(torch_core_only programs/core_only.c)
foreach(program torch_serve torch_core_only)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/probes ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${program} PRIVATE ${libraries}/libc10.so)
  # The engine's own dependencies are newer than the system's, and are found when it is loaded.
  target_link_options(${program} PRIVATE LINKER:--allow-shlib-undefined)
endforeach()

tidyscope_suite(torch probe_checks)
target_compile_definitions(torch_tests PRIVATE
  SERVE="$<TARGET_FILE:torch_serve>" CORE_ONLY="$<TARGET_FILE:torch_core_only>"
  PYTHON="$<IF:$<BOOL:${TORCH_PYTHON}>,${TORCH_PYTHON},python3>"
  PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_dependencies(torch_tests torch_serve torch_core_only tidyscope_cli tidyscope_probes)
