/* What breaks when libunwind's _Unwind_* functions come before libgcc's. */
#include <mutex>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace
{
int destroyed;

struct witness {
    ~witness()
    {
        destroyed++;
    }
};

void *exit_thread(void *result)
{
    const witness local;
    pthread_exit(result);
}

void *await_cancel(void * /*unused*/)
{
    const witness local;
    for (;;) pause();
}

int destructors_run_by(void *(*body)(void *), bool cancel)
{
    pthread_t thread;
    destroyed = 0;
    if (pthread_create(&thread, nullptr, body, nullptr) != 0) return 0;
    if (cancel) pthread_cancel(thread);
    pthread_join(thread, nullptr);
    return destroyed;
}
} // namespace

extern "C" int throw_through_call_once()
{
    std::once_flag once;
    try {
        std::call_once(once, [] { throw std::runtime_error("once"); });
    } catch (const std::runtime_error &) {
        return 1;
    }
    return 0;
}

extern "C" int exit_a_thread()
{
    return destructors_run_by(exit_thread, false);
}

extern "C" int cancel_a_thread()
{
    return destructors_run_by(await_cancel, true);
}
