/* scopes OPERATIONS: prints the CPU time, in ns, of a scope with one small tensor, and then that of
 * malloc and free. */
#include <stdio.h>
#include <stdlib.h>
#include <tidyscope/tidyscope.h>

#include "clocks.h"

int main(int count, char **words)
{
    if (count != 2) return 2;
    unsigned long operations = strtoul(words[1], NULL, 10);
    tidy_device host = tidy_device_host();
    double start = cpu_ns();
    for (unsigned long i = 0; i < operations; i++) {
        tidy_scope scope = tidy_scope_begin("step");
        if (!tidy_tensor_new(host, TIDY_F32, 0, NULL).id) return 1;
        tidy_scope_end(scope, NULL, 0);
    }
    double middle = cpu_ns();
    for (unsigned long i = 0; i < operations; i++) {
        void *volatile block = malloc(4);
        free(block);
    }
    printf("%.2f %.2f\n", (middle - start) / (double)operations,
           (cpu_ns() - middle) / (double)operations);
    return 0;
}
