#include <errno.h>
#include <pthread.h>

#include "sample.h"

/* Through a pointer, so that no compiler can bind the library's own calls past the hooks. */
static int (*volatile leaf)(int) = sample_leaf;

int sample_leaf(int value)
{
    errno = value;
    return 2 * value;
}

void sample_outer(void (*callback)(void))
{
    leaf(2);
    callback();
}

static void *work(void *nothing)
{
    leaf(4);
    return nothing;
}

void sample_worker(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) == 0) pthread_join(thread, NULL);
}
