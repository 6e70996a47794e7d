# tidyscope_watch_tests([TESTS <test>...] [STRICT] [FAIL_ON <kind>...] [MAX_PEAK <size>]
#                       [MAX_LEAKED <size>] [SUPPRESSIONS <file>...] [BASELINE <file>]
#                       [FLAGS <flag of tidyscope run>...])
#
# Makes CTest run tests under `tidyscope run`: the named ones, which this directory must have added
# already, or else all of this directory's and its subdirectories', whenever they are added or
# discovered. A call that names a test overrides one for its directory.
#
# Recordings go to a folder for each test under <build>/tidyscope-recordings. A last test,
# tidyscope.suite, fails if no test was seen to make a tensor.
function(tidyscope_watch_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "STRICT" "MAX_PEAK;MAX_LEAKED;BASELINE"
                        "TESTS;FAIL_ON;SUPPRESSIONS;FLAGS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "tidyscope_watch_tests: unknown, or lacking a value: "
                        "${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  foreach(test IN LISTS arg_TESTS)
    if(NOT TEST "${test}")
      message(FATAL_ERROR "tidyscope_watch_tests: this directory has added no test '${test}'")
    endif()
  endforeach()

  # The last test is given every call's files, so that it can tell what no test needed.
  if(NOT TARGET tidyscope_suite_flags)
    add_library(tidyscope_suite_flags INTERFACE IMPORTED GLOBAL)
  endif()
  set(flags ${arg_FLAGS})
  if(arg_STRICT)
    list(APPEND flags --strict)
  endif()
  foreach(keyword FAIL_ON MAX_PEAK MAX_LEAKED)
    string(TOLOWER ${keyword} flag)
    string(REPLACE _ - flag ${flag})
    foreach(value IN LISTS arg_${keyword})
      list(APPEND flags "--${flag}=${value}")
    endforeach()
  endforeach()
  foreach(keyword SUPPRESSIONS BASELINE)
    string(TOLOWER ${keyword} flag)
    foreach(path IN LISTS arg_${keyword})
      get_filename_component(path "${path}" ABSOLUTE)
      list(APPEND flags "--${flag}=${path}")
      set_property(TARGET tidyscope_suite_flags APPEND PROPERTY flags "--${flag}=${path}")
    endforeach()
  endforeach()

  get_property(includes DIRECTORY PROPERTY TEST_INCLUDE_FILES)
  list(LENGTH includes number)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/tidyscope-watch-${number}.cmake")
  file(GENERATE OUTPUT "${script}" CONTENT "\
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tidyscopeCTest.cmake]==])
_tidyscope_watch([==[$<TARGET_FILE:tidyscope::cli>]==] [==[${CMAKE_BINARY_DIR}/tidyscope-recordings]==]
                 [==[$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:tidyscope_suite_flags,flags>>]==]
                 [==[${CMAKE_CURRENT_BINARY_DIR}]==] [==[${arg_TESTS}]==] [==[${flags}]==])
")
  # First, since other included files add the tests that they discover.
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${script}" ${includes})
endfunction()
