/* Written against release 0.1, and never to be changed: every later release must build and run it.
 * `program leak [SNAPSHOT]` leaks 40 images, and `program clean` none. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tidyscope/tidyscope.h>

/* What a program that was built against 0.1 has compiled in. */
_Static_assert(sizeof(tidy_tensor) == 8 && sizeof(tidy_scope) == 8, "handles");
_Static_assert(TIDY_OK == 0 && TIDY_ERROR_STALE == 2 && TIDY_ERROR_LEAK == 6, "statuses");
_Static_assert(TIDY_ERROR_OVERSIZE == 5 && TIDY_ERROR_UNMET == 13, "statuses");
_Static_assert(TIDY_FINDING_LEAK == 1 && TIDY_FINDING_UNRELEASED == 11, "kinds");
_Static_assert(TIDY_F32 == 0x12002 && TIDY_BOOL == 0x10806, "dtypes");
_Static_assert(offsetof(tidy_memory_info, moved_bytes) == 56, "tidy_memory_info");
_Static_assert(offsetof(tidy_note, bytes) == 56 && offsetof(tidy_note, pool) == 96, "tidy_note");
_Static_assert(offsetof(tidy_tensor_info, name) == 616, "tidy_tensor_info");
_Static_assert(offsetof(tidy_warning, seconds_to_oom) == 72, "tidy_warning");

static void check(bool holds, int line)
{
    if (holds) return;
    (void)fprintf(stderr, "line %d does not hold: %s\n", line, tidy_last_error());
    exit(1);
}
#define CHECK(condition) check(condition, __LINE__)

static const int64_t image_dims[] = {64, 64, 3};

static void use_scopes(tidy_device gpu)
{
    tidy_checkpoint start = tidy_checkpoint_take();
    tidy_task first = tidy_task_switch(tidy_task_new("worker"));
    tidy_scope scope = tidy_scope_begin("predict");
    tidy_tensor input = tidy_tensor_new(gpu, TIDY_F32, 3, image_dims);
    tidy_tensor row = tidy_tensor_view(input, 1, image_dims);
    CHECK(tidy_tensor_data(row) == tidy_tensor_data(input));
    CHECK(tidy_scope_end(scope, &row, 1) == TIDY_OK);
    CHECK(tidy_task_dispose(tidy_task_switch(first)) == TIDY_OK);
    CHECK(!tidy_tensor_alive(input) && tidy_tensor_move(row, tidy_device_host()) == TIDY_OK);
    tidy_memory_info now = tidy_memory();
    CHECK(now.tensors == 1 && now.buffers == 1 && now.bytes == 49152 && now.peak_bytes >= 49152);
    CHECK(tidy_check_leaks(start) == TIDY_ERROR_LEAK);
    CHECK(tidy_dispose(row) == TIDY_OK && tidy_check_leaks(start) == TIDY_OK);
}

static void use_notes(void)
{
    static const char keys[2];
    tidy_watch *watch = tidy_watch_begin(TIDY_WATCH_QUIET);
    tidy_note note = TIDY_NOTE_INIT;
    note.domain = tidy_domain_open("engine");
    note.key = &keys[0];
    note.bytes = 100;
    CHECK(tidy_tensor_alive(tidy_note_add(&note)));
    CHECK(tidy_tensor_alive(tidy_note_new(&keys[1], tidy_device_host(), TIDY_U8, 1, image_dims)));
    CHECK(tidy_assert_new_tensors(watch, 2) == TIDY_OK && tidy_memory().bytes == 164);
    tidy_note_release(note.domain, &keys[0]);
    tidy_note_dispose(&keys[1]);
    CHECK(tidy_assert_no_leaks(watch) == TIDY_OK);
    tidy_watch_dispose(watch);
}

static void serve(tidy_device gpu, bool leak)
{
    tidy_kernel decode = tidy_kernel_begin("DecodeImage");
    tidy_tensor image = tidy_tensor_new(gpu, TIDY_I32, 3, image_dims); /* LEAK */
    CHECK(tidy_kernel_end(decode, &image, 1) == TIDY_OK);
    TIDY_SCOPE("request");
    CHECK(tidy_tensor_alive(tidy_tensor_new(gpu, TIDY_F16, 1, image_dims)));
    if (!leak) CHECK(tidy_dispose(image) == TIDY_OK);
}

int main(int argc, char **argv)
{
    tidy_device gpu = tidy_device_simulated("gpu", 8 << 20, 0);
    use_scopes(gpu);
    use_notes();
    CHECK(tidy_keep(tidy_tensor_new(gpu, TIDY_F32, 2, image_dims)) == TIDY_OK);
    for (int i = 0; i < 40; i++) {
        serve(gpu, argc > 1 && strcmp(argv[1], "leak") == 0);
        tidy_step();
    }
    if (argc > 2) CHECK(tidy_snapshot_write(argv[2]) == TIDY_OK);
    return 0;
}
