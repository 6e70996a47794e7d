/* Leaks, and says whether it runs with privileges that its caller lacks. */
#include <stdio.h>
#include <sys/auxv.h>
#include <tidyscope/tidyscope.h>

int main(void)
{
    for (int i = 0; i < 100; i++) (void)tidy_tensor_new(tidy_device_host(), TIDY_U8, 0, NULL);
    puts(getauxval(AT_SECURE) ? "privileged" : "ordinary");
    return 0;
}
