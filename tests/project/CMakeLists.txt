add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR})
add_test(NAME layers_check COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh)
add_test(NAME headers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh ${PROJECT_SOURCE_DIR}/include
                              ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
