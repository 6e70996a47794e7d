#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "record/lines.h"
#include "record/reader.h"

/* Both are a line break if the file is empty. */
static int read_ends(const char *path, char *out_first, char *out_last)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) return errno;
    *out_first = *out_last = '\n';
    off_t size = lseek(fd, 0, SEEK_END);
    bool failed =
        size < 0 ||
        (size > 0 && (pread(fd, out_first, 1, 0) < 0 || pread(fd, out_last, 1, size - 1) < 0));
    int error = failed ? errno : 0;
    close(fd);
    return error;
}

int record_amend(const profile *evidence)
{
    if (!evidence->source_path || evidence->state == PROFILE_SNAPSHOT) return EINVAL;
    char first = 0;
    char last = 0;
    int error = read_ends(evidence->source_path, &first, &last);
    if (error) return error;
    if (first != '{' && first != '\n') return ENOTSUP; /* gzipped, or slurped into an array */
    lines out;
    lines_open(&out, file_append(evidence->source_path, NULL));
    /* A process that may still run could tear a line at any moment. */
    bool over = evidence->signal || evidence->state == PROFILE_CLOSED;
    if (last != '\n' || !over) text_add(&out.buffer, "\n");
    lines_add_amendment(&out, evidence);
    return lines_close(&out);
}
