/* An engine that links the library, and is loaded with dlopen. */
#include <tidyscope/tidyscope.h>

void plugin_serve(int steps, bool leak);

void plugin_serve(int steps, bool leak)
{
    for (int i = 0; i < steps; i++) {
        tidy_tensor output = tidy_tensor_new(tidy_device_host(), TIDY_U8, 0, NULL); /* LEAK */
        if (!leak) tidy_dispose(output);
        tidy_step();
    }
}
