/* The seam to the files that we write. They are private to the user, a symbolic link in a file's
 * place is refused (ELOOP), and a file size limit gives EFBIG instead of a fatal signal. Results
 * are 0 or an errno value; errno itself is left as it was. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

typedef struct file_id {
    uint64_t device;
    uint64_t inode;
} file_id;

/* A file that is being written. The first failure stays in `error`, and later writes do nothing;
 * set it to abandon a replacement. Always call file_close, and before returning to the host. */
typedef struct file_out {
    int fd;
    int error;
    file_id id;
    uint64_t written_bytes;
    const char *path;
    text temporary_path;
} file_out;

/* In these three, `path` must stay valid until file_close. */
file_out file_create(const char *path);                          /* EEXIST if it is there */
file_out file_append(const char *path, const file_id *expected); /* ESTALE if another; NULL: any */
/* The file appears at file_close, whole or not at all. A device, such as /dev/null, is written to
 * directly. */
file_out file_replace(const char *path);

void file_write(file_out *file, const char *bytes, size_t size);
/* Writes the buffer and clears it. One that has failed gives ENOMEM. */
void file_drain(file_out *file, text *buffer);
int file_close(file_out *file);

/* file_replace, in one call. */
int file_save(const char *path, const text *content);

/* The same, for a file that other users must read: its mode is 0644. */
int file_publish(const char *path, const text *content);

/* As mkdir -p. `out_absolute`, which may be NULL, is given the directory's real path. */
int file_make_directory(const char *path, text *out_absolute);

/* Adds sixteen hexadecimal digits that no other process or call will choose. */
void file_add_unique_word(text *name);

#endif
