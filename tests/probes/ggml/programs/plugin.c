/* A module that brings its own ggml. The copy that serves it is the one that it borrows memory
 * from, since the type of such a buffer is a static object of that copy. */
#include <dlfcn.h>
#include <ggml-backend.h>
#include <stdio.h>

void plugin_run(void);

void plugin_run(void)
{
    _Alignas(64) static char memory[64];
    ggml_backend_buffer_t buffer = ggml_backend_cpu_buffer_from_ptr(memory, sizeof memory);
    Dl_info served;
    if (dladdr(ggml_backend_buffer_get_type(buffer), &served)) puts(served.dli_fname);
    ggml_backend_buffer_free(buffer);
}
