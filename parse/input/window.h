/* A part of a file, mapped. Copying a cached file takes as long as parsing it, and this spares the copy.
 *
 * Touching a mapped page that the file has lost raises SIGBUS. A window then reads as zeros, and is `broken`.
 */
#ifndef HA_WINDOW_H
#define HA_WINDOW_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is closed. A thread has one open at a time, which only it reads. */
typedef struct {
    char *bytes;
    int64_t offset;
    volatile sig_atomic_t broken; /* some of what it has shown was not the file's */
} ha_window;

/* Only a large local file that is cached in large pages is, unless HCCL_AUDIT_MAP decides. May open the window. */
bool ha_is_worth_mapping(ha_window *window, int descriptor, int64_t size);

/* Moves the window if need be, to show up to a megabyte of the file until the next call. NULL if it cannot. */
const char *ha_window_show(ha_window *window, int descriptor, int64_t offset, size_t size);

void ha_window_close(ha_window *window);

#endif
