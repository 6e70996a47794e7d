/* Gives everything that has a name one that a terminal would obey, and that is not UTF-8. */
#include <stdio.h>
#include <tidyscope/probe.h>
#include <unistd.h>

#include "workload.h"

static const char name[] = "odd\033]0;title\a\033[2J\r\x7f\xc2\x9b\xff\xc3(\nforged";

static void note_a_leak(tidy_device card)
{
    static const char keys[40];
    tidy_frame frame = {sizeof frame, name, name, 1, 1, false};
    tidy_note note = TIDY_NOTE_INIT;
    note.domain = tidy_domain_open(name);
    note.device = card;
    note.pool = tidy_pool_new(name, card);
    note.dtype = tidy_dtype_opaque(name, 1, 8);
    note.stack = tidy_stack_new(&frame, 1);
    note.kernel = note.name = name;
    for (size_t i = 0; i < sizeof keys; i++) {
        note.key = &keys[i];
        REQUIRE(tidy_note_add(&note).id != 0);
        tidy_step();
    }
    tidy_note_failure(&note, TIDY_ERROR_OUT_OF_MEMORY, name);
    dprintf(STDERR_FILENO, "%s\n", tidy_last_error());
}

static void misname_everything(void)
{
    tidy_watch *watch = tidy_watch_begin(0);
    tidy_task task = tidy_task_new(name);
    tidy_task home = tidy_task_switch(task);
    tidy_scope scope = tidy_scope_begin(name);
    tidy_label_begin(name);
    note_a_leak(tidy_device_simulated(name, 1 << 20, 0));
    tidy_kernel kernel = tidy_kernel_begin(name);
    tidy_tensor scratch = workload_tensor();
    REQUIRE(tidy_tensor_set_name(scratch, name) == TIDY_OK);
    REQUIRE(tidy_kernel_end(kernel, NULL, 0) == TIDY_ERROR_LEAK);
    dprintf(STDERR_FILENO, "%s\n", tidy_last_error());
    REQUIRE(tidy_assert_no_leaks(watch) == TIDY_ERROR_LEAK);
    tidy_watch_dispose(watch);
    tidy_task_switch(home);
    REQUIRE(tidy_scope_end(scope, NULL, 0) == TIDY_ERROR_ORDER);
    dprintf(STDERR_FILENO, "%s\n", tidy_last_error());
    tidy_probe_misuse(scratch, (tidy_stack){0}, name, name);
    tidy_probe_report(name, TIDY_COVERAGE_PARTIAL, name);
    REQUIRE(tidy_snapshot_write("snapshot.json") == TIDY_OK);
}

int main(int argc, char **argv)
{
    return workload_main(argc, argv, (const workload_case[]){{"all", misname_everything}, {0}});
}
