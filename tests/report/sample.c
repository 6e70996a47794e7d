#include "sample.h"

#include "diagnose/diagnose.h"

profile samples[2];
static finding_list staged;
static report verdict;

void diagnose_profile(const profile *evidence, finding_list *out_findings)
{
    if (evidence != samples) return;
    *out_findings = staged;
    staged = (finding_list){0};
}

void sample_begin(void)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        samples[i].process = (profile_process){.command = "bin/app --fast",
                                               .directory = test_folder(),
                                               .pid = 100 + i,
                                               .rank = -1,
                                               .main = i == 0};
        samples[i].state = PROFILE_CLOSED;
        profile_interval all = {.id = 1, .tick = 60, .step = 20, .peak_bytes = 1 << 30};
        cr_assert(array_push(&samples[i].intervals, all));
    }
    test_write_file(test_path("photos.c"), "{\r\n\ttidy_tensor image = decode_image(path);\r\n}");
}

void sample_end(void)
{
    report_destroy(&verdict);
    finding_list_destroy(&staged);
    for (size_t i = 0; i < COUNT_OF(samples); i++) profile_destroy(&samples[i]);
}

finding *sample_finding(tidy_finding_kind kind, const char *title)
{
    finding found = {
        .kind = kind, .evidence = samples, .title = mem_copy_text(title), .shape.rank = -1};
    cr_assert(array_push(&staged.all, found));
    return array_last(&staged.all);
}

finding *sample_leak(void)
{
    static int64_t dims[] = {2048, 2048, 3};
    finding *found =
        sample_finding(TIDY_FINDING_LEAK, "20 tensors, 960 MiB on gpu, rising 48 MiB per step");
    found->blame.stack = test_stack(
        &samples[0].stacks, FRAME_IN("/opt/libtensorflow.so.2", "TFE_Execute"),
        PROGRAM_FRAME("load_photo", test_path("photos.c"), 2, .inlined = true),
        PROGRAM_FRAME("main", test_path("main.c"), 12), FRAME_IN("/lib/libc.so.6", NULL));
    found->blame.position = 1;
    cr_assert(array_push(&found->details, mem_copy_text("int32[2048,2048,3] from DecodeImage")));
    found->hint = mem_copy_text("dispose of it after use");
    found->device = "gpu";
    found->kernel = "DecodeImage";
    found->shape = (profile_shape){"int32", 3, dims};
    found->tensors = 20;
    found->bytes = 1006632960;
    found->rising = found->steps_marked = true;
    found->bytes_per_step = 50331647.9;
    found->tensors_per_step = 1;
    found->curve_name = "live";
    for (size_t i = 0; i < FINDING_CURVE_POINTS; i++) found->curve[i] = 100 + i / 2;
    found->forecast = (finding_forecast){
        .known = true,
        .steps = 57.6,
        .seconds = -1,
        .sentence = mem_copy_text("gpu (4 GiB) runs out in about 58 more steps")};
    return found;
}

const report *sample_report(size_t process_count)
{
    report_destroy(&verdict);
    report_build(samples, process_count, &verdict);
    return &verdict;
}
