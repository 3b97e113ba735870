/* Finds any of many literals at a cost that does not grow with their number. */
#ifndef HA_NEEDLES_H
#define HA_NEEDLES_H

#include <stdbool.h>
#include <stddef.h>

/* Searched text must be readable for this many bytes past its end. */
enum { HA_NEEDLE_OVERREAD = 64 };

typedef struct ha_needles ha_needles;

/* `lists[i]` holds the literals of owner i, parted by newlines. The strings must outlive the index. An owner with a
 * literal too short to index is found in any text. */
ha_needles *ha_needles_new(const char *const *lists, size_t owners, bool any_case);
void ha_needles_free(ha_needles *needles);

/* A byte of the first literal in the text, or NULL. */
const char *ha_needles_find(const ha_needles *needles, const char *text, const char *end);

/* Sets `found[i]` to whether the text holds a literal of owner i. */
void ha_needles_owners(const ha_needles *needles, const char *text, const char *end, bool *found);

#endif
