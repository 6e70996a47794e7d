#include "cli/output.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/os.h"
#include "cli/gate_flags.h"
#include "cli/progress.h"

void output_problem(const char *format, ...)
{
    progress_end();
    text words = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&words, format, arguments);
    va_end(arguments);
    text line = {0};
    text_add(&line, "tidyscope: ");
    text_add_printable(&line, text_string(&words));
    text_add(&line, "\n");
    os_write_stderr(words.failed || line.failed ? "tidyscope: out of memory\n" : line.data);
    text_destroy(&line);
    text_destroy(&words);
}

bool output_text(const text *content, int fd)
{
    progress_end();
    int error = content->failed ? ENOMEM : 0;
    for (size_t done = 0; !error && done < content->length;) {
        ssize_t written = write(fd, content->data + done, content->length - done);
        if (written >= 0) done += (size_t)written;
        /* A command that shared the stream may have left it non-blocking, as Node does. */
        else if (errno == EAGAIN) poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR) error = errno;
    }
    /* A reader that has seen enough, such as `head`, does not change the verdict. */
    if (!error || error == EPIPE) return true;
    output_problem("cannot write the output: %s", strerror(error));
    return false;
}

static bool is_evidence(const report *verdict, const char *path)
{
    struct stat target;
    struct stat source;
    if (stat(path, &target) != 0) return false;
    for (size_t i = 0; i < verdict->profile_count; i++) {
        const char *source_path = verdict->profiles[i].source_path;
        if (source_path && stat(source_path, &source) == 0 && source.st_dev == target.st_dev &&
            source.st_ino == target.st_ino)
            return true;
    }
    return false;
}

static bool save(const report *verdict, const text *content, const char *path, bool for_all)
{
    if (is_evidence(verdict, path)) {
        output_problem("%s is one of the inputs; write the report to another file", path);
        return false;
    }
    int error = for_all ? file_publish(path, content) : file_save(path, content);
    if (error)
        output_problem("cannot write %s: %s", path,
                       error == ELOOP ? "it is a symbolic link" : strerror(error));
    return !error;
}

bool output_report(const request *asked, const report *verdict, const char *path, int fd)
{
    if (path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)) path = NULL;
    const char *format = asked->format->name;
    if (strcmp(format, "pprof") == 0 && !path && isatty(fd)) {
        output_problem("pprof's format is binary; write it to a file, or pipe it");
        return false;
    }
    text root = {0};
    gate_flags_add_root(asked, &root);
    report_style style = {.colour = !path && os_wants_colour(fd),
                          .verbose = asked->verbose,
                          .failing_kinds = asked->failing_kinds,
                          .allow_empty = asked->allow_empty,
                          .root = root.data};
    text content = {0};
    progress_show("writing the report");
    asked->format->render(verdict, style, &content);
    if (strcmp(format, "folded") == 0 && !content.length && verdict->observed)
        output_problem("nothing is live at the end; --format folded-peak shows the peak");
    /* node_exporter is another user. */
    bool for_all = strcmp(format, "prometheus") == 0;
    bool written = path ? save(verdict, &content, path, for_all) : output_text(&content, fd);
    text_destroy(&content);
    text_destroy(&root);
    return written;
}
