/* Writes a recording and a snapshot that use every field into the given folder. */
#include <stdio.h>

#include "record/example.h"
#include "record/snapshot.h"
#include "record/writer.h"

int main(int argc, char **argv)
{
    if (argc != 2) return 2;
    profile evidence = example_full();
    text snapshot = {0};
    text_format(&snapshot, "%s/snapshot.json", argv[1]);
    record_writer *writer = record_open(argv[1], &evidence);
    bool written =
        writer && snapshot_write(text_string(&snapshot), &evidence, example_tensors) == 0;
    if (!written) fprintf(stderr, "cannot write into %s\n", argv[1]);
    record_close(writer);
    text_destroy(&snapshot);
    profile_destroy(&evidence);
    return !written;
}
