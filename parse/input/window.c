#include "window.h"

#include <glib.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>

enum { HUGE_PAGE = 2 * 1024 * 1024, WINDOW_SIZE = 8 * HUGE_PAGE };
enum { LARGE_PAGE = 256 * 1024, FILES_BETWEEN_QUESTIONS = 6 };

static _Thread_local ha_window *open_window;
static struct sigaction earlier_action;

/* A read of a window is tried again, from zeros. Any other bus error goes to the earlier handler. */
static void on_bus_error(int signal, siginfo_t *cause, void *context)
{
    (void)context;
    ha_window *window = open_window;
    if (window && cause->si_code > 0 && (uintptr_t)cause->si_addr - (uintptr_t)window->bytes < WINDOW_SIZE &&
        mmap(window->bytes, WINDOW_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
        window->broken = true;
        return;
    }
    sigaction(signal, &earlier_action, NULL);
    raise(signal);
}

static void *catch_bus_errors(void *unused)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, &earlier_action);
    return unused;
}

const char *ha_window_show(ha_window *window, int descriptor, int64_t offset, size_t size)
{
    static GOnce once = G_ONCE_INIT;
    if (!window->bytes || offset < window->offset || offset + (int64_t)size > window->offset + WINDOW_SIZE) {
        ha_window_close(window);
        g_once(&once, catch_bus_errors, NULL);
        window->offset = offset / HUGE_PAGE * HUGE_PAGE;
        char *bytes = mmap(NULL, WINDOW_SIZE, PROT_READ, MAP_SHARED, descriptor, window->offset);
        if (bytes == MAP_FAILED)
            return NULL;
        window->bytes = bytes;
        open_window = window;
    }
    return window->broken ? NULL : window->bytes + (offset - window->offset);
}

void ha_window_close(ha_window *window)
{
    if (window->bytes) {
        open_window = NULL;
        munmap(g_steal_pointer(&window->bytes), WINDOW_SIZE);
    }
}

/* Shared storage serves large reads well and page faults badly. */
static bool is_on_local_disk(int descriptor)
{
    struct statfs system;
    uint32_t type = fstatfs(descriptor, &system) == 0 ? (uint32_t)system.f_type : 0;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == TMPFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}

/* Whether one fault maps a long stretch. Where the cache has small pages, the faults cost more than the copy. */
static bool has_large_pages(ha_window *window, int descriptor)
{
    const volatile char *bytes = ha_window_show(window, descriptor, 0, LARGE_PAGE);
    unsigned char cached;
    if (!bytes || mincore(window->bytes, 1, &cached) != 0 || !(cached & 1))
        return false;
    struct rusage before, after;
    (void)bytes[0];
    getrusage(RUSAGE_THREAD, &before);
    (void)bytes[LARGE_PAGE - 1];
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt + after.ru_majflt == before.ru_minflt + before.ru_majflt;
}

bool ha_is_worth_mapping(ha_window *window, int descriptor, int64_t size)
{
    /* Asking costs a call to the servers or two faults, and a file's neighbours are mostly like it. */
    static _Thread_local int files_not_asked;
    if (size < LARGE_PAGE)
        return false;
    const char *chosen = g_getenv("HCCL_AUDIT_MAP");
    if (chosen)
        return strcmp(chosen, "1") == 0;
    if (size < HUGE_PAGE || files_not_asked-- > 0)
        return false;
    bool is_worth = is_on_local_disk(descriptor) && has_large_pages(window, descriptor);
    files_not_asked = is_worth ? 0 : FILES_BETWEEN_QUESTIONS;
    return is_worth;
}
