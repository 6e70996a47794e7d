// A library with its own copy of NVTX, used through the C++ wrapper.
#include <nvtx3/nvtx3.hpp>

extern "C" void module_run(void (*body)())
{
    const nvtx3::scoped_range range{"module"};
    body();
}
