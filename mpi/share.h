/* Deals out work by size. Every process computes the same deal. */
#ifndef HA_SHARE_H
#define HA_SHARE_H

#include "parse.h"

/* Gives `bytes` to the least loaded of `parts` and returns which. Give the largest first. */
int ha_give_to_idlest(int64_t *loads, int parts, int64_t bytes);

/* The units of share `part`, the largest first: whole nodes, but for those too large to balance. The caller frees it.
 */
GArray *ha_share_of_units(const GArray *units, int part, int parts);

#endif
