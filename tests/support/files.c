#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "support/support.h"

static ARRAY(void *) held;
static char folder[PATH_MAX];
static pid_t folder_owner;

void *test_hold(void *block)
{
    cr_assert(block && array_push(&held, block), "out of memory");
    return block;
}

static const char *hold_text(text *buffer)
{
    text_add(buffer, "");
    cr_assert_not(buffer->failed, "out of memory");
    return test_hold(buffer->data);
}

const char *test_format(const char *format, ...)
{
    text buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&buffer, format, arguments);
    va_end(arguments);
    return hold_text(&buffer);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    (void)remove(path);
    return 0;
}

static void remove_folder(void)
{
    if (getpid() == folder_owner) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    if (folder_owner) return folder;
    const char *parent = getenv("TMPDIR");
    char *made = (char *)test_format("%s/tidyscope-test-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(made) && realpath(made, folder), "%s: %s", made, strerror(errno));
    folder_owner = getpid();
    cr_assert_eq(atexit(remove_folder), 0);
    return folder;
}

const char *test_path(const char *name)
{
    return test_format("%s/%s", test_folder(), name);
}

const char *test_read_file(const char *path)
{
    FILE *file = fopen(path, "re");
    cr_assert_not_null(file, "%s: %s", path, strerror(errno));
    text content = {0};
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        text_add_span(&content, block, size);
    cr_assert(!ferror(file) && fclose(file) == 0, "cannot read %s", path);
    return hold_text(&content);
}

void test_write_file(const char *path, const char *content)
{
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0, "%s: %s", path,
              strerror(errno));
}

const char *const *test_glob(const char *pattern, size_t *out_count)
{
    glob_t *found = test_hold(mem_new(1, sizeof *found));
    int status = glob(pattern, 0, NULL, found);
    cr_assert(status == 0 || status == GLOB_NOMATCH, "cannot list %s", pattern);
    if (out_count) *out_count = found->gl_pathc;
    static const char *const none[] = {NULL};
    return status == 0 ? (const char *const *)found->gl_pathv : none;
}

int test_marker_line(const char *source_path, const char *marker)
{
    const char *source = test_read_file(source_path);
    const char *comment = test_format("/* %s */", marker);
    const char *at = strstr(source, comment);
    cr_assert_not_null(at, "%s has no %s", source_path, comment);
    cr_assert_null(strstr(at + 1, comment), "%s has more than one %s", source_path, comment);
    int line = 1;
    for (; source < at; source++) line += *source == '\n';
    return line;
}

void test_check_contains(const char *subject, const char *part, bool wanted, const char *file,
                         int line)
{
    cr_assert(subject && (strstr(subject, part) != NULL) == wanted,
              "%s:%d: expected %s\"%s\" in:\n%s", file, line, wanted ? "" : "no ", part,
              subject ? subject : "(null)");
}
