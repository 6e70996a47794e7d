/* starved address-space|heap: leaks until memory really runs out, and prints the error. The first
 * limits the address space, and takes every byte that is left. The second makes malloc fail. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <tidyscope/tidyscope.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static volatile bool heap_is_empty;

void *malloc(size_t size)
{
    return heap_is_empty ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return heap_is_empty ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return heap_is_empty ? NULL : __libc_realloc(ptr, size);
}

static void exhaust_address_space(void)
{
    static void *volatile hoard;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)400 << 20, (rlim_t)400 << 20}) != 0) exit(2);
    for (size_t size = 1 << 20; size >= 16; size /= 2) {
        for (void **block; (block = malloc(size)); hoard = block) *block = hoard;
    }
}

int main(int count, char **words)
{
    if (count != 2) return 2;
    for (int i = 0;; i++) {
        (void)tidy_tensor_new(tidy_device_host(), TIDY_U8, 1, (int64_t[]){1 << 20}); /* LEAK */
        if (i == 30 && strcmp(words[1], "heap") == 0) heap_is_empty = true;
        else if (i == 30) exhaust_address_space();
        tidy_tensor workspace =
            tidy_tensor_new(tidy_device_host(), TIDY_U8, 1, (int64_t[]){3 << 20});
        if (!workspace.id) break;
        tidy_dispose(workspace);
        tidy_step();
    }
    const char *error = tidy_last_error();
    _exit(write(STDOUT_FILENO, error, strlen(error)) > 0 ? 0 : 2);
}
