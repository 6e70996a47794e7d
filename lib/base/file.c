#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/os.h"

/* A host that closed a standard stream may still write to its number. */
static int move_off_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO) return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0) return fd;
    close(fd);
    return moved;
}

/* Files are opened with O_NONBLOCK, so that a planted pipe cannot hang the host. */
static void open_file(file_out *file, const char *path, int flags)
{
    int host_errno = errno;
    struct stat status;
    flags |= O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY;
    file->fd = move_off_standard_streams((int)TEMP_FAILURE_RETRY(open(path, flags, 0600)));
    if (file->fd < 0 || fstat(file->fd, &status) != 0) file->error = errno;
    else if ((flags & O_NONBLOCK) && !S_ISREG(status.st_mode)) file->error = EINVAL;
    else file->id = (file_id){status.st_dev, status.st_ino};
    errno = host_errno;
}

file_out file_create(const char *path)
{
    file_out file = {.path = path};
    open_file(&file, path, O_CREAT | O_EXCL | O_APPEND | O_NONBLOCK);
    return file;
}

file_out file_append(const char *path, const file_id *expected)
{
    file_out file = {.path = path};
    open_file(&file, path, O_APPEND | O_NONBLOCK);
    if (!file.error && expected &&
        (expected->device != file.id.device || expected->inode != file.id.inode))
        file.error = ESTALE;
    return file;
}

/* A hidden name of fixed length beside the file, so that any valid name can be replaced. */
static void open_temporary(file_out *file)
{
    const char *slash = strrchr(file->path, '/');
    text *name = &file->temporary_path;
    text_add_span(name, file->path, slash ? (size_t)(slash - file->path) + 1 : 0);
    text_add(name, ".tidyscope-");
    file_add_unique_word(name);
    text_add(name, ".tmp");
    if (name->failed) file->error = ENOMEM;
    else open_file(file, text_string(name), O_CREAT | O_EXCL | O_NONBLOCK);
}

file_out file_replace(const char *path)
{
    int host_errno = errno;
    file_out file = {.fd = -1, .path = path};
    struct stat status;
    if (!*path) file.error = ENOENT;
    else if (lstat(path, &status) != 0 || S_ISREG(status.st_mode)) open_temporary(&file);
    else if (S_ISCHR(status.st_mode)) open_file(&file, path, 0);
    else if (S_ISLNK(status.st_mode)) file.error = ELOOP;
    else file.error = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    errno = host_errno;
    return file;
}

void file_write(file_out *file, const char *bytes, size_t size)
{
    if (file->error || size == 0) return;
    file->error = os_write_all(file->fd, bytes, size);
    file->written_bytes += size;
}

void file_drain(file_out *file, text *buffer)
{
    if (buffer->failed && !file->error) file->error = ENOMEM;
    file_write(file, buffer->data, buffer->length);
    text_clear(buffer);
}

int file_close(file_out *file)
{
    int host_errno = errno;
    if (file->fd >= 0 && close(file->fd) != 0 && errno != EINTR && !file->error)
        file->error = errno;
    if (file->fd >= 0 && file->temporary_path.length) {
        const char *temporary = text_string(&file->temporary_path);
        if (!file->error && rename(temporary, file->path) != 0) file->error = errno;
        if (file->error) unlink(temporary);
    }
    file->fd = -1;
    text_destroy(&file->temporary_path);
    errno = host_errno;
    return file->error;
}

static int save(const char *path, const text *content, bool for_all)
{
    if (content->failed) return ENOMEM;
    int host_errno = errno;
    file_out file = file_replace(path);
    if (for_all && !file.error && file.temporary_path.length && fchmod(file.fd, 0644) != 0)
        file.error = errno;
    errno = host_errno;
    file_write(&file, content->data, content->length);
    return file_close(&file);
}

int file_save(const char *path, const text *content)
{
    return save(path, content, false);
}

int file_publish(const char *path, const text *content)
{
    return save(path, content, true);
}

/* Cuts `path` short after each of its parts in turn. */
static int make_parts(char *path)
{
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char kept = *end;
        *end = '\0';
        struct stat status;
        int error = mkdir(path, 0700) == 0 ? 0 : errno;
        if (error && stat(path, &status) == 0) error = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        *end = kept;
        if (error) return error;
    }
    return *path ? 0 : ENOENT;
}

static int add_real_path(const char *path, text *out_absolute)
{
    char *real = mem_new(PATH_MAX, 1);
    if (!real) return ENOMEM;
    int error = realpath(path, real) ? 0 : errno;
    if (!error) text_add(out_absolute, real);
    mem_free(real);
    return out_absolute->failed ? ENOMEM : error;
}

int file_make_directory(const char *path, text *out_absolute)
{
    int host_errno = errno;
    char *parts = mem_copy_text(path);
    int error = parts ? make_parts(parts) : ENOMEM;
    mem_free(parts);
    if (!error && out_absolute) error = add_real_path(path, out_absolute);
    errno = host_errno;
    return error;
}

void file_add_unique_word(text *name)
{
    int host_errno = errno;
    /* The rest stands in for the random part where a sandbox forbids getrandom. */
    uint64_t parts[] = {0, os_unix_time_ns(), os_time_ns(), (uint64_t)getpid(), (uintptr_t)name};
    if (getrandom(parts, sizeof *parts, GRND_NONBLOCK) < 0) parts[0] = 0;
    text_format(name, "%016" PRIx64, hash_bytes(0, parts, sizeof parts));
    errno = host_errno;
}
