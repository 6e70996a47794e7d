/* Makes names or sites without end, and prints how much its memory grew in the last two thirds. */
#include <malloc.h>
#include <stdio.h>

#include "workload.h"

enum { THIRD = 130000 };

static void serve(void (*request)(int number))
{
    workload_run(1);
    for (int i = 0; i < THIRD; i++) request(i);
    struct mallinfo2 before = mallinfo2();
    for (int i = THIRD; i < 3 * THIRD; i++) {
        request(i);
        if (i % (THIRD / 50) == 0) workload_run(1);
    }
    struct mallinfo2 after = mallinfo2();
    printf("%lld\n", (long long)(after.uordblks + after.hblkhd) -
                         (long long)(before.uordblks + before.hblkhd));
}

static void open_a_unique_scope(int number)
{
    char name[32];
    (void)snprintf(name, sizeof name, "request-%d", number);
    TIDY_SCOPE(name);
    REQUIRE(workload_tensor().id != 0);
}

static void make_a_new_site(int number)
{
    char name[32];
    (void)snprintf(name, sizeof name, "kernel-%d", number % 1000);
    tidy_frame frame = {sizeof frame, "handler", "app.js", (uint32_t)(1 + number / 1000), 0, false};
    tidy_note note = TIDY_NOTE_INIT;
    note.key = &note;
    note.bytes = 64;
    note.kernel = name;
    note.stack = tidy_stack_new(&frame, 1);
    REQUIRE(tidy_note_add(&note).id != 0);
    tidy_note_dispose(&note);
}

static void has_unique_names(void)
{
    serve(open_a_unique_scope);
}

static void has_many_sites(void)
{
    serve(make_a_new_site);
}

int main(int argc, char **argv)
{
    static const workload_case cases[] = {
        {"names", has_unique_names}, {"sites", has_many_sites}, {0}};
    return workload_main(argc, argv, cases);
}
