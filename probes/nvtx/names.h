/* NVTX's messages, which come narrow, wide or registered, as UTF-8. */
#ifndef NVTX_NAMES_H
#define NVTX_NAMES_H

#include <nvtx3/nvToolsExt.h>

typedef struct name_buffer {
    char text[256];
} name_buffer;

/* The text may be in `buffer`, and is then cut to fit. NULL for a message that has none. */
const char *names_read(int type, nvtxMessageValue_t message, name_buffer *buffer);
const char *names_narrow(const wchar_t *wide, name_buffer *buffer);

/* A copy that lasts, and is the same for equal texts: the handle of a domain or a registered
 * string. NULL for NULL, and when memory ran out. */
const char *names_keep(const char *text);

/* The probe's one lock. It is never held while the ledger is called, and is safe across fork. */
void names_lock(void);
void names_unlock(void);

#endif
