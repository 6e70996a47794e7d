if(NOT TIDYSCOPE_CUDA_TOOLKIT OR NOT EXISTS ${TIDYSCOPE_CUDA_INCLUDE}/nvtx3/nvToolsExt.h)
  return()
endif()

tidyscope_probe(nvtx names.c ranges.c)
# Older Toolkits have no memory extension.
if(EXISTS ${TIDYSCOPE_CUDA_INCLUDE}/nvtx3/nvToolsExtMem.h)
  target_sources(tidyscope_probe_nvtx PRIVATE heaps.c)
endif()
target_include_directories(tidyscope_probe_nvtx SYSTEM PRIVATE ${TIDYSCOPE_CUDA_INCLUDE})
target_link_options(tidyscope_probe_nvtx PRIVATE LINKER:-z,nodelete)
