/* Users' text made safe to show, and lists of numbers as text. */
#ifndef HA_TEXT_H
#define HA_TEXT_H

#include <glib.h>

/* The text as valid UTF-8 without control characters. The caller frees it. */
char *ha_printable(const char *text);

/* The text as one word for a shell, quoted only if need be. The caller frees it. */
char *ha_shell_word(const char *text);

/* "0-34,36-63" from an array of int64_t, which it sorts. After `max_ranges` it ends in ",...". The caller frees it. */
char *ha_ranges(GArray *numbers, int max_ranges);

/* The numbers in such a text, up to HA_MAX_RANKS. NULL if it is malformed. The caller frees the array. */
GArray *ha_parse_ranges(const char *text);

#endif
