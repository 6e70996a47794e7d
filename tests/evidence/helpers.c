#include "evidence/helpers.h"

static const char *write_snapshot(void)
{
    const char *path = test_path("snapshot.json");
    assert_ok(tidy_snapshot_write(path));
    return path;
}

json_t *snapshot_now(void)
{
    return test_parse_json(test_read_file(write_snapshot()));
}

json_t *report_now(void)
{
    return test_report(write_snapshot());
}

json_t *related_place(const json_t *found, const char *role)
{
    const json_t *places = test_json_at(found, "related");
    for (size_t i = 0; i < json_array_size(places); i++) {
        json_t *place = json_array_get(places, i);
        if (strcmp(test_json_text(place, "role"), role) == 0) return place;
    }
    cr_assert_fail("no place has the role %s in %s", role, test_json_dump(places));
    return NULL;
}
