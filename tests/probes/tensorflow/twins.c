#include "twins.h"

#include <png.h>

static unsigned char pixel(unsigned index)
{
    return (unsigned char)(index * index / 7);
}

const char *twins_photo(void)
{
    static unsigned char pixels[PHOTO_BYTES];
    for (unsigned i = 0; i < PHOTO_BYTES; i++) pixels[i] = pixel(i);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = PHOTO_WIDTH,
                       .height = PHOTO_HEIGHT,
                       .format = PNG_FORMAT_RGB};
    const char *path = test_path("photo.png");
    cr_assert(png_image_write_to_file(&image, path, 0, pixels, 0, NULL), "%s", image.message);
    return path;
}

unsigned long twins_photo_sum(void)
{
    unsigned long sum = 0;
    for (unsigned i = 0; i < PHOTO_BYTES; i++) sum += pixel(i);
    return sum;
}

test_result twins_record(const char *const *words)
{
    /* oneDNN's allocator would retry a request that cannot succeed for ten seconds. */
    test_command command = {.words = words,
                            .environment =
                                WORDS("TF_CPP_MIN_LOG_LEVEL=3", "TF_ENABLE_ONEDNN_OPTS=0",
                                      "TF_XLA_FLAGS=--tf_xla_enable_xla_devices")};
    return checks_record(command);
}

/* `untracked` is left out: it follows the heaps of TensorFlow's threads, and so their scheduling.
 */
static test_result record_scenario(const char *scenario, const char *twin)
{
    test_result result = twins_record(WORDS(TRAPS, scenario, twin, twins_photo()));
    json_t *findings = test_json_at(result.report, "findings");
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const char *kind = test_json_text(json_array_get(findings, i), "kind");
        if (strcmp(kind, "untracked") == 0) json_array_remove(findings, i);
    }
    return result;
}

test_result twins_fixed(const char *scenario)
{
    test_result fixed = record_scenario(scenario, "fixed");
    assert_clean(fixed);
    cr_assert_eq(test_count_findings(fixed.report, NULL), 0, "%s", fixed.err);
    return fixed;
}

test_result twins_faulty(const char *scenario)
{
    twins_fixed(scenario);
    test_result faulty = record_scenario(scenario, "faulty");
    assert_status(faulty, 23);
    return faulty;
}
