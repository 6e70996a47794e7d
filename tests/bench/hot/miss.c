/* miss LINES: prints the CPU time, in ns, of reading one of so many cache lines at random. */
#include <stdio.h>
#include <stdlib.h>

#include "clocks.h"
#include "random.h"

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
    uint64_t lines = count == 2 ? strtoull(words[1], NULL, 10) : 0;
    if (lines == 0) return 2;
    printf("%.2f\n", cache_miss_ns(lines));
    return 0;
}
