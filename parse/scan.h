/* The loops that touch every byte. The files in kernels/ are compiled once per instruction set. */
#ifndef HA_SCAN_H
#define HA_SCAN_H

#include <stdbool.h>
#include <stddef.h>

/* Kernels may read, and blank_numbers may write, this far past the end that they are given. */
enum { HA_PADDING = 1536 };
enum { HA_WIDEST_VECTOR = 64 };

struct ha_reader;

typedef struct {
    const char *name;

    /* Consumes whole lines from `at` for as long as each fits a learned template or, in a plog, is chatter that no
     * rule applies to. Returns the start of the first other line, or `end`. `end` follows a newline. */
    const char *(*run)(struct ha_reader *reader, const char *at, const char *end);

    /* Copies a line with every digit, and every hex digit of a pointer, made '0'. */
    void (*blank_numbers)(char *shape, const char *line, size_t size);

    /* Whether a line of at least HA_WIDEST_VECTOR bytes is that copy, but for its decimal digits. */
    bool (*has_shape)(const char *shape, const char *line, size_t size);
} ha_kernels;

/* Those that this processor can run, the fastest first, ending with NULL. */
const ha_kernels *const *ha_usable_kernels(void);

/* The fastest, unless HCCL_AUDIT_VECTORS names another. */
const ha_kernels *ha_best_kernels(void);

#endif
