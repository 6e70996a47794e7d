#include "nvtx/names.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static void *kept;

static void take(void)
{
    pthread_mutex_lock(&guard);
}

void names_unlock(void)
{
    pthread_mutex_unlock(&guard);
}

static void prepare_for_fork(void)
{
    (void)pthread_atfork(take, names_unlock, names_unlock);
}

void names_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_fork);
    take();
}

/* The host's locale has no say in it. */
static size_t encode(uint32_t point, char *out)
{
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) point = 0xfffd;
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out[0] = (char)(leads[more] | point >> 6 * more);
    for (size_t i = 1; i <= more; i++) out[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    return more + 1;
}

const char *names_narrow(const wchar_t *wide, name_buffer *buffer)
{
    if (!wide) return NULL;
    size_t length = 0;
    for (; *wide && length + 4 < sizeof buffer->text; wide++)
        length += encode((uint32_t)*wide, buffer->text + length);
    buffer->text[length] = '\0';
    return buffer->text;
}

const char *names_read(int type, nvtxMessageValue_t message, name_buffer *buffer)
{
    switch (type) {
    case NVTX_MESSAGE_TYPE_ASCII: return message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE: return names_narrow(message.unicode, buffer);
    case NVTX_MESSAGE_TYPE_REGISTERED: return (const char *)message.registered;
    default: return NULL;
    }
}

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

const char *names_keep(const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (!copy) return NULL;
    names_lock();
    char *const *node = tsearch(copy, &kept, compare);
    const char *found = node ? *node : NULL;
    names_unlock();
    if (found != copy) free(copy);
    return found; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds the copy */
}
