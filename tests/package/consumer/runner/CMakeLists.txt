# What CTest can do to a verdict. A test whose name starts with "fails" must fail, and no other. They
# are watched by the rule of the directory above, unless they have their own.

add_test(NAME fails_despite_a_pattern COMMAND predict)
add_test(NAME passes_by_a_pattern COMMAND predict fixed 1)
set_tests_properties(fails_despite_a_pattern passes_by_a_pattern PROPERTIES
                     PASS_REGULAR_EXPRESSION "^predicted\n$")

add_test(NAME fails_despite_will_fail COMMAND predict leaky 1)
add_test(NAME fails_despite_will_fail_and_status_0 COMMAND predict leaky 0)
add_test(NAME fails_by_a_crash_despite_will_fail COMMAND sh -c "kill -KILL $$")
add_test(NAME passes_by_will_fail COMMAND predict fixed 1)
set_tests_properties(fails_despite_will_fail fails_despite_will_fail_and_status_0
                     fails_by_a_crash_despite_will_fail passes_by_will_fail PROPERTIES WILL_FAIL ON)

add_test(NAME fails_on_its_own COMMAND predict fixed 1)
add_test(NAME passes_with_no_tensors COMMAND true)
add_test(NAME "passes with [its] arguments" COMMAND sh -c [[test "$#|$1|$2|$3" = '3|a;b||${c} "d']] -
                                                    "a;b" "" [[${c} "d]])

add_test(NAME passes_suppressed COMMAND predict)
tidyscope_watch_tests(TESTS passes_suppressed STRICT SUPPRESSIONS known.supp)
add_test(NAME passes_under_its_limit COMMAND predict)
tidyscope_watch_tests(TESTS passes_under_its_limit STRICT MAX_LEAKED 1KiB)
add_test(NAME fails_over_its_peak COMMAND predict fixed)
tidyscope_watch_tests(TESTS fails_over_its_peak MAX_PEAK 1000)
add_test(NAME fails_by_kind COMMAND predict)
tidyscope_watch_tests(TESTS fails_by_kind FAIL_ON misuse unreleased)

# As gtest_discover_tests adds them.
file(GENERATE OUTPUT discovered.cmake CONTENT "add_test(fails_discovered [[$<TARGET_FILE:predict>]])")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/discovered.cmake)
