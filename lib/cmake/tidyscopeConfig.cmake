# find_package(tidyscope) gives the targets tidyscope::tidyscope, tidyscope::release,
# tidyscope::static and tidyscope::cli, and the function tidyscope_watch_tests.
include("${CMAKE_CURRENT_LIST_DIR}/tidyscopeTargets.cmake")
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)
include("${CMAKE_CURRENT_LIST_DIR}/tidyscopeTesting.cmake")
cmake_policy(POP)
