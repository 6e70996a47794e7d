find_package(JPEG REQUIRED)

# A report's lines come from debug information, and a tail call would hide its caller's.
add_compile_options(-g -fno-optimize-sibling-calls)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_library(example_ops STATIC ops/ops.c ops/decode.c)
target_link_libraries(example_ops PUBLIC tidyscope PRIVATE JPEG::JPEG m)

# Each source is built as it stands, and as its twin, with FIXED defined.
add_custom_target(example_programs)
foreach(name photos decoded_images paging knn_growth oversized_workspace interleaved_warmup
             arena_engine)
  foreach(program ${name} ${name}_fixed)
    add_executable(example_${program} ${name}.c)
    target_link_libraries(example_${program} PRIVATE example_ops)
    set_target_properties(example_${program} PROPERTIES OUTPUT_NAME ${program})
    add_dependencies(example_programs example_${program})
  endforeach()
  target_compile_definitions(example_${name}_fixed PRIVATE FIXED)
endforeach()

add_executable(make_photos make_photos.c)
target_link_libraries(make_photos PRIVATE JPEG::JPEG)

function(example_photo_folder name count width height)
  set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  add_custom_command(OUTPUT ${folder}/01.jpg
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                     COMMAND make_photos ${folder} ${count} ${width} ${height}
                     DEPENDS make_photos VERBATIM)
  add_custom_target(example_${name} ALL DEPENDS ${folder}/01.jpg)
  add_dependencies(example_programs example_${name})
endfunction()

example_photo_folder(album 40 480 320)
example_photo_folder(panoramas 2 3688 1152)

add_custom_target(demo_programs)
add_dependencies(demo_programs example_photos example_photos_fixed example_album)

add_subdirectory(cuda)
