#include "gpu/programs/scenario.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    for (const scenario *at = scenarios; at->name; at++) {
        if (argc < 2) puts(at->name);
        if (argc < 2 || strcmp(argv[1], at->name) != 0) continue;
        if (at->needs_double && !double_fail) {
            fputs("skipped: it needs the driver's double\n", stderr);
            return EXIT_SKIPPED;
        }
        scenario_prepare();
        at->run();
        return 0;
    }
    if (argc >= 2) fprintf(stderr, "there is no scenario called %s\n", argv[1]);
    return argc < 2 ? 0 : 2;
}
