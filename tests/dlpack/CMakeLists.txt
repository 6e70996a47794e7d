tidyscope_needs(dlpack found ENGINES dlpack)
if(found)
  tidyscope_suite(dlpack tidyscope_test_support tidyscope)
  target_include_directories(dlpack_tests SYSTEM PRIVATE ${TIDYSCOPE_ENGINES}/dlpack/include)
endif()

tidyscope_needs(dlpack_consumers found ENGINES torch)
if(found)
  add_test(NAME dlpack_consumers COMMAND ${TIDYSCOPE_ENGINES}/torch/bin/python3
           ${CMAKE_CURRENT_SOURCE_DIR}/consumers_test.py $<TARGET_FILE:tidyscope>)
endif()
