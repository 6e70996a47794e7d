/* live TENSORS OPERATIONS: holds that many noted tensors, and replaces them in a scattered order.
 * Prints the resident bytes for each tensor, the CPU time of a replacement in ns, and the bytes
 * that the process grew by during the later half of those. */
#include <stdio.h>
#include <stdlib.h>
#include <tidyscope/tidyscope.h>
#include <unistd.h>

#include "clocks.h"
#include "random.h"

static double resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file)) exit(2);
    fclose(file);
    char *rest = NULL;
    (void)strtod(line, &rest);
    return strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static const void *key_of(uint64_t index)
{
    return (const void *)(uintptr_t)((index + 1) * 64);
}

__attribute__((noinline)) static void note(uint64_t index)
{
    if (!tidy_note_new(key_of(index), tidy_device_host(), TIDY_F32, 2, (int64_t[]){4, 4}).id)
        exit(1);
}

static void replace(uint64_t tensors, uint64_t operations)
{
    for (uint64_t i = 0; i < operations; i++) {
        uint64_t index = next_random(tensors);
        tidy_note_dispose(key_of(index));
        note(index);
    }
}

int main(int count, char **words)
{
    if (count != 3) return 2;
    uint64_t tensors = strtoull(words[1], NULL, 10);
    uint64_t operations = strtoull(words[2], NULL, 10);
    if (tensors == 0 || operations < 2) return 2;
    note(0);
    double before = resident_bytes();
    for (uint64_t i = 1; i < tensors; i++) note(i);
    double each = (resident_bytes() - before) / (double)tensors;
    replace(tensors, operations / 2);
    double settled = resident_bytes();
    double start = cpu_ns();
    replace(tensors, operations / 2);
    double time_ns = (cpu_ns() - start) / ((double)operations / 2);
    double grown = resident_bytes() - settled;
    printf("%.1f %.2f %.0f\n", each, time_ns, grown);
    return 0;
}
