#include <stdio.h>

#include "common/interpose.h"
#include "sample.h"

int sample_leaf(int value)
{
    PROBE_CALL(call);
    int result = PROBE_REAL(sample_leaf)(value);
    PROBE_KEEP_ERRNO;
    printf("leaf %d: nested %d, from host %d\n", value, call.nested, call.from_host);
    errno = 0;
    return result;
}

void sample_outer(void (*callback)(void))
{
    PROBE_CALL(call);
    printf("outer: from host %d, optional %d\n", call.from_host, !!PROBE_OPTIONAL(sample_missing));
    PROBE_REAL(sample_outer)(callback);
}

void sample_missing(void)
{
    PROBE_REAL(sample_missing)();
}
