// What only C++ does: exceptions, forced unwinding, and objects that live outside main.
#include <pthread.h>

#include <stdexcept>

#include "workload.h"

namespace
{

int destroyed;

struct holder {
    tidy_tensor tensor = workload_tensor();

    holder() = default;
    holder(const holder &) = delete;
    holder &operator=(const holder &) = delete;
    ~holder()
    {
        REQUIRE(tidy_dispose(tensor) == TIDY_OK);
        REQUIRE(tidy_dispose(workload_tensor()) == TIDY_OK);
        destroyed++;
    }
};

const holder global; // NOLINT(cert-err58-cpp): it throws nothing

void fail_in_a_scope()
{
    TIDY_SCOPE("failing");
    const holder local;
    REQUIRE(workload_tensor().id != 0);
    throw std::runtime_error("expected");
}

void throws()
{
    int caught = 0;
    workload_take_slow_paths();
    for (int i = 0; i < 3; i++) {
        try {
            fail_in_a_scope();
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    REQUIRE(caught == 3 && destroyed == 3 && tidy_memory().tensors == 1);
    workload_run(WORKLOAD_STEPS);
}

void *cancel_in_a_scope(void *unused)
{
    static thread_local const holder own;
    workload_run(WORKLOAD_STEPS);
    TIDY_SCOPE("cancelled");
    const holder local;
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return unused;
}

void unwinds_a_thread()
{
    workload_in_thread(cancel_in_a_scope, 0);
    REQUIRE(destroyed == 2);
}

} // namespace

int main(int argc, char **argv)
{
    static const workload_case cases[] = {{"throw", throws}, {"unwind", unwinds_a_thread}, {}};
    return workload_main(argc, argv, cases);
}
