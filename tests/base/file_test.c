#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/support.h"

static int write_and_close(file_out file, const char *content)
{
    file_write(&file, content, strlen(content));
    return file_close(&file);
}

Test(file, replaces_whole_or_not_at_all)
{
    const char *path = test_path("a");
    test_write_file(path, "old");
    file_out file = file_replace(path);
    file_write(&file, "new", 3);
    cr_assert_str_eq(test_read_file(path), "old");
    file_drain(&file, &(text){.failed = true});
    cr_assert_eq(file_close(&file), ENOMEM);
    cr_assert_str_eq(test_read_file(path), "old");
    assert_lacks(test_run("ls", "-A", test_folder()).out, ".tmp");

    umask(0);
    cr_assert_eq(file_save(path, &(text){.data = "new", .length = 3}), 0);
    cr_assert_str_eq(test_read_file(path), "new");
    cr_assert_str_eq(test_run("stat", "-c", "%a", path).out, "600\n");
}

Test(file, creates_once_and_appends)
{
    const char *path = test_path("a");
    cr_assert_eq(write_and_close(file_append(path, NULL), "0"), ENOENT);
    cr_assert_eq(write_and_close(file_create(path), "1"), 0);
    cr_assert_eq(write_and_close(file_create(path), "2"), EEXIST);
    cr_assert_eq(write_and_close(file_append(path, NULL), "3"), 0);
    cr_assert_eq(write_and_close(file_append(path, &(file_id){0}), "4"), ESTALE);
    cr_assert_str_eq(test_read_file(path), "13");
}

Test(file, refuses_links_and_pipes)
{
    const char *link_path = test_path("link");
    const char *pipe_path = test_path("pipe");
    cr_assert_eq(symlink("target", link_path), 0);
    cr_assert_eq(mkfifo(pipe_path, 0600), 0);
    cr_assert_eq(write_and_close(file_create(link_path), "x"), EEXIST);
    cr_assert_eq(write_and_close(file_append(link_path, NULL), "x"), ELOOP);
    cr_assert_eq(write_and_close(file_replace(link_path), "x"), ELOOP);
    cr_assert_eq(write_and_close(file_append(pipe_path, NULL), "x"), ENXIO);
    cr_assert_eq(write_and_close(file_replace(pipe_path), "x"), EINVAL);
    cr_assert_neq(access(test_path("target"), F_OK), 0);
}

Test(file, never_takes_the_number_of_a_closed_standard_stream)
{
    close(STDIN_FILENO);
    file_out file = file_create(test_path("a"));
    cr_assert_gt(file.fd, STDERR_FILENO);
    cr_assert_eq(file_close(&file), 0);
}

Test(file, makes_missing_directories)
{
    text absolute = {0};
    cr_assert_eq(file_make_directory(test_path("a//b/../c/"), &absolute), 0);
    cr_assert_str_eq(test_format("%s\n", text_string(&absolute)),
                     test_run("realpath", "-e", test_path("a/c")).out);
    cr_assert_eq(file_make_directory(test_path("a/c"), NULL), 0);
    cr_assert_eq(file_make_directory("", NULL), ENOENT);
    text_destroy(&absolute);
}
