// at::add, below autograd's bookkeeping, as inference runs it.
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>

#include "bench/probes/loop.h"

int main()
{
    const c10::InferenceMode inference;
    static const at::Tensor left = at::ones({LOOP_ELEMENTS});
    static const at::Tensor right = at::ones({LOOP_ELEMENTS});
    loop_serve([] { (void)left.add(right); });
    return 0;
}
