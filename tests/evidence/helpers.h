/* The evidence of the test's own process. */
#ifndef EVIDENCE_HELPERS_H
#define EVIDENCE_HELPERS_H

#include "engine/helpers.h"

json_t *snapshot_now(void);

/* The JSON report that the command makes of a snapshot. */
json_t *report_now(void);

/* The first place of this role that is related to a finding. */
json_t *related_place(const json_t *found, const char *role);

/* __FILE__ may be relative to the build folder. */
#define THIS_NAME (strrchr("/" __FILE__, '/') + 1)
#define THIS_FILE test_format("%s/tests/evidence/%s", TEST_SOURCE_ROOT, THIS_NAME)

#define assert_blames_here(found, marker) assert_blames(found, THIS_FILE, marker)
#define assert_json(value, path, wanted)                                                           \
    cr_assert_str_eq(test_json_dump(test_json_at(value, path)), wanted)
#define assert_text(value, path, wanted) cr_assert_str_eq(test_json_text(value, path), wanted)

/* "misuse_test.c:41" for a marked line, as an error spells it. */
#define PLACE_OF(marker) test_format("%s:%d", THIS_NAME, test_marker_line(THIS_FILE, marker))

#endif
