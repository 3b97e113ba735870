/* A file that is cut while it is mapped is reported, and does not end the program. */
#include "unit.h"

#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/window.h"

enum { MEGABYTE = 1024 * 1024, FILE_SIZE = 40 * MEGABYTE };

/* Zeros, but for each megabyte's number at its start. */
static int numbered_file(void)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp(NULL, &path, NULL);
    g_unlink(path);
    assert_int_equal(ftruncate(file, FILE_SIZE), 0);
    for (int number = 0; number < FILE_SIZE / MEGABYTE; number++)
        assert_int_equal(pwrite(file, &(char){(char)number}, 1, (off_t)number * MEGABYTE), 1);
    return file;
}

TEST(shows_any_part_of_a_file)
{
    int file = numbered_file();
    ha_window window = {0};
    for (int number = 1; number < FILE_SIZE / MEGABYTE; number++)
        assert_int_equal(ha_window_show(&window, file, number * MEGABYTE - 7, MEGABYTE)[7], number);
    assert_false(window.broken);
    ha_window_close(&window);
    close(file);
}

/* cmocka takes over SIGBUS for each test, so these run in a child, before this process has mapped anything. */
static int status_of(void (*child)(void))
{
    int status;
    if (fork() == 0) {
        signal(SIGBUS, SIG_DFL);
        child();
        _exit(1);
    }
    wait(&status);
    return status;
}

static void read_after_a_cut(void)
{
    int file = numbered_file();
    ha_window window = {0};
    const volatile char *bytes = ha_window_show(&window, file, 3 * MEGABYTE, MEGABYTE);
    if (*bytes == 3 && ftruncate(file, MEGABYTE) == 0 && *bytes == 0 && !ha_window_show(&window, file, 0, 1))
        _exit(!window.broken);
}

static void raise_another_bus_error(void)
{
    ha_window window = {0};
    ha_window_show(&window, numbered_file(), 0, 1);
    raise(SIGBUS);
}

TEST(reads_zeros_where_the_file_was_cut_and_says_so)
{
    assert_int_equal(status_of(read_after_a_cut), 0);
}

TEST(leaves_other_bus_errors_fatal)
{
    int status = status_of(raise_another_bus_error);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_zeros_where_the_file_was_cut_and_says_so),
                                       cmocka_unit_test(leaves_other_bus_errors_fatal),
                                       cmocka_unit_test(shows_any_part_of_a_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
