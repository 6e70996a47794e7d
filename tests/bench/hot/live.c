/* live TENSORS OPERATIONS: holds that many noted tensors, and replaces them in a scattered order.
 * Prints the resident bytes for each tensor, the CPU time of a replacement in ns, the bytes that
 * the process grew by during the later half of those, and the time of one cache miss in as much
 * memory. */
#include <stdio.h>
#include <stdlib.h>
#include <tidyscope/tidyscope.h>
#include <unistd.h>

#include "clocks.h"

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

static uint64_t next_random(uint64_t bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32) * bound >> 32;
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

/* Each read depends on the last, along one cycle through all the lines. */
static double cache_miss_ns(uint64_t lines)
{
    enum { WORDS_PER_LINE = 8, READS = 2000000 };
    uint64_t *next = malloc(lines * WORDS_PER_LINE * sizeof *next);
    if (!next) exit(2);
    for (uint64_t i = 0; i < lines; i++) next[i * WORDS_PER_LINE] = i;
    for (uint64_t i = lines - 1; i > 0; i--) {
        uint64_t *other = &next[next_random(i) * WORDS_PER_LINE];
        uint64_t swapped = *other;
        *other = next[i * WORDS_PER_LINE];
        next[i * WORDS_PER_LINE] = swapped;
    }
    double start = cpu_ns();
    uint64_t at = 0;
    for (int i = 0; i < READS; i++) at = ((volatile uint64_t *)next)[at * WORDS_PER_LINE];
    double time_ns = (cpu_ns() - start) / READS;
    free(next);
    return time_ns;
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
    printf("%.1f %.2f %.0f %.2f\n", each, time_ns, grown, cache_miss_ns(tensors * 2));
    return 0;
}
