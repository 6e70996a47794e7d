# A project that adopts tidyscope. The tests copy it out of the checkout, and build it in each way.
cmake_minimum_required(VERSION 3.21)
project(consumer C)
enable_testing()

if(TIDYSCOPE_URL)
  include(FetchContent)
  FetchContent_Declare(tidyscope GIT_REPOSITORY ${TIDYSCOPE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tidyscope)
else()
  find_package(tidyscope 0.1 REQUIRED)
endif()

add_executable(predict predict.c)
target_link_libraries(predict PRIVATE
  $<IF:$<CONFIG:Release,MinSizeRel>,tidyscope::release,tidyscope::tidyscope>)
add_executable(predict_static predict.c)
target_link_libraries(predict_static PRIVATE tidyscope::static)

tidyscope_watch_tests(STRICT)
add_test(NAME leaky COMMAND predict)
add_test(NAME fixed COMMAND predict fixed)
add_test(NAME static_leaky COMMAND predict_static)
add_test(NAME static_fixed COMMAND predict_static fixed)

if(RUNNER)
  add_subdirectory(runner)
endif()
