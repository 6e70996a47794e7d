#ifndef GATE_CHECKS_H
#define GATE_CHECKS_H

#include "support/support.h"

#define SOURCE TEST_SOURCE_ROOT "/tests/gate/subject.c"

/* Records a command, and gives the folder. */
#define record(...) (test_record(__VA_ARGS__).recordings)

/* "subject.c:22 in", for a marked line. */
static inline const char *place_of(const char *marker)
{
    return test_format("subject.c:%d in", test_marker_line(SOURCE, marker));
}

/* `tidyscope check` with a flag that names a file with this content. */
static inline test_result check_with(const char *flag, const char *content, const char *recordings)
{
    test_write_file(test_path("rules"), content);
    return test_tidyscope("check", flag, test_path("rules"), recordings);
}

/* The same, with a file that a shell command makes from that one, which is its input. */
static inline test_result check_with_variant(const char *flag, const char *content,
                                             const char *script, const char *recordings)
{
    assert_status(test_execute((test_command){
                      .words = WORDS("sh", "-c", test_format("(%s) >variant", script)),
                      .input = content,
                      .directory = test_folder()}),
                  0);
    return test_tidyscope("check", flag, test_path("variant"), recordings);
}

#endif
