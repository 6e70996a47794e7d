foreach(subject viewing_subject viewing_subject_edited)
  add_executable(${subject} subject.c)
  target_link_libraries(${subject} PRIVATE tidyscope)
  target_compile_options(${subject} PRIVATE -g -O0)
endforeach()
target_compile_definitions(viewing_subject_edited PRIVATE EDITED)

tidyscope_suite(viewing tidyscope_test_support)
target_sources(viewing_tests PRIVATE views.c)
add_dependencies(viewing_tests tidyscope_cli viewing_subject viewing_subject_edited)
target_compile_definitions(viewing_tests PRIVATE SUBJECT="$<TARGET_FILE:viewing_subject>"
                           EDITED_SUBJECT="$<TARGET_FILE:viewing_subject_edited>")
