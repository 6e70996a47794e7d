/* What the fuzzers share. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds)
{
    if (!holds) abort();
}

/* The path of a file that holds the input, until the next call. */
static inline const char *input_path(const uint8_t *bytes, size_t size)
{
    static int fd = -1;
    static char storage[32];
    if (fd >= 0) close(fd);
    fd = memfd_create("input", 0);
    require(fd >= 0 && os_write_all(fd, (const char *)bytes, size) == 0);
    text path = text_over(storage, sizeof storage);
    text_format(&path, "/proc/self/fd/%d", fd);
    return storage;
}

#endif
