/* Does not link the library. It comes with a plugin, which is unloaded while a thread that used it
 * still runs, and before a fork. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *use_and_unload(void *mode)
{
    void *plugin = dlopen(TEST_PLUGIN, RTLD_NOW);
    void (*serve)(int steps, bool leak) = NULL;
    if (!plugin) return NULL;
    *(void **)&serve = dlsym(plugin, "plugin_serve");
    serve(100, strcmp(mode, "leak") == 0);
    return dlclose(plugin) == 0 ? mode : NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        void *result = NULL;
        if (pthread_create(&thread, NULL, use_and_unload, argv[argc - 1]) != 0 ||
            pthread_join(thread, &result) != 0 || !result)
            return 1;
    }
    int status = 1;
    if (fork() == 0) _exit(0);
    if (wait(&status) < 0 || status != 0) return 1;
    puts("unharmed");
    return 0;
}
