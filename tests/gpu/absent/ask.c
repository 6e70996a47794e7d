/* Asks for a GPU, and prints the answer. */
#include <stdio.h>
#include <tidyscope/tidyscope.h>

int main(void)
{
    bool refused = !tidy_device_cuda_pinned(0).id && !tidy_device_cuda_managed(0).id &&
                   tidy_cuda_set_stream(0, NULL) == TIDY_ERROR_UNSUPPORTED &&
                   tidy_cuda_trim(0) == TIDY_ERROR_UNSUPPORTED && !tidy_device_cuda(0).id;
    printf("%s: %s\n", tidy_status_text(tidy_last_status()), tidy_last_error());
    return refused ? 0 : 1;
}
