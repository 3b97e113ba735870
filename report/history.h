/* What a store of results adds up to. */
#ifndef HA_HISTORY_H
#define HA_HISTORY_H

#include "json.h"
#include "terminal.h"

typedef struct {
    json_t *by_day, *hosts, *devices; /* objects, by day, address and address/device */
    GHashTable *names;                /* by address */
    GHashTable *addresses;            /* by name; empty for a name seen with two addresses */
    GHashTable *seen;                 /* faults already counted, since one failure may be in several results */
    int jobs, faults, unreadable;
} ha_history;

void ha_show_history(const ha_history *self, const ha_history_options *options, const ha_terminal *terminal);

#endif
