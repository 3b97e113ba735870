#include "window.h"

#include <glib.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>

enum { HUGE_PAGE = 2 * 1024 * 1024, WINDOW_SIZE = 8 * HUGE_PAGE, SMALLEST_FILE = 512 * 1024 };

static _Thread_local ha_window *open_window;
static struct sigaction earlier_action;

bool ha_is_worth_mapping(int descriptor, int64_t size, uint64_t device)
{
    /* On shared storage the question goes to the servers, so it is asked once. */
    static _Thread_local uint64_t known_device;
    static _Thread_local bool is_local;
    if (size < SMALLEST_FILE || g_strcmp0(g_getenv("HCCL_AUDIT_MAP"), "0") == 0)
        return false;
    if (device != known_device) {
        struct statfs system;
        uint32_t type = fstatfs(descriptor, &system) == 0 ? (uint32_t)system.f_type : 0;
        is_local = type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
                   type == TMPFS_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
        known_device = device;
    }
    return is_local;
}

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
        if (!ha_window_close(window))
            return NULL;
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

bool ha_window_close(ha_window *window)
{
    if (window->bytes) {
        open_window = NULL;
        munmap(g_steal_pointer(&window->bytes), WINDOW_SIZE);
    }
    return !window->broken;
}
