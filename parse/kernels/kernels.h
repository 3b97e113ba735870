/* The files of this folder are compiled once for each instruction set, which HA_KERNELS names. scan.h says what
 * they offer. */
#ifndef HA_KERNELS_H
#define HA_KERNELS_H

#include <glib.h>

#include "grammar/needles.h"
#include "scan.h"
#include "vector.h"

#define HA_KERNEL(name) G_PASTE(ha_##name##_, HA_KERNELS)

/* Mapped text comes from memory, and the processor's own prefetching stops at each page's end. */
static inline void ha_prefetch(const char *at)
{
    __builtin_prefetch(at + 8192);
}

/* The start of the first line from `start` that a rule may apply to, or `end`. Adds the lines before it to `line`. */
const char *HA_KERNEL(skip_chatter)(const ha_needles *needles, const char *start, const char *end, int64_t *line);

void HA_KERNEL(blank_numbers)(char *shape, const char *line, size_t size);
bool HA_KERNEL(has_shape)(const char *shape, const char *line, size_t size);

#endif
