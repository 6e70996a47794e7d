add_test(NAME exports COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${PROJECT_SOURCE_DIR}
                              $<TARGET_FILE_DIR:tidyscope>)
