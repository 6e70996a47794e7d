#include "tensorflow/status.h"

#include <pthread.h>

static pthread_key_t at_thread_exit;
static bool has_key;

static _Thread_local TF_Status *spare;
static _Thread_local enum { UNASKED, MAY_KEEP, MAY_NOT_KEEP } keeping;

static void drop_spare(void *unused)
{
    (void)unused;
    keeping = MAY_NOT_KEEP;
    if (spare) PROBE_REAL(TF_DeleteStatus)(spare);
    spare = NULL;
}

static void make_key(void)
{
    has_key = pthread_key_create(&at_thread_exit, drop_spare) == 0;
}

static bool may_keep(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (keeping == UNASKED) {
        pthread_once(&once, make_key);
        bool armed = has_key && pthread_setspecific(at_thread_exit, &once) == 0;
        keeping = armed ? MAY_KEEP : MAY_NOT_KEEP;
    }
    return keeping == MAY_KEEP;
}

TF_Status *status_borrow(void)
{
    TF_Status *status = spare;
    spare = NULL;
    return status ? status : PROBE_REAL(TF_NewStatus)();
}

void status_give_back(TF_Status *status)
{
    if (!spare && status_ok(status) && may_keep()) spare = status;
    else PROBE_REAL(TF_DeleteStatus)(status);
}
