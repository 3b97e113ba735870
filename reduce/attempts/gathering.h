/* An attempt being built, and whether another process can be one of it. */
#ifndef HA_GATHERING_H
#define HA_GATHERING_H

#include "places.h"

/* Owns its tables, but not the attempt. */
typedef struct {
    ha_attempt *attempt;
    GHashTable *held; /* the period for which it held each node, device and rank */
    ha_period time;
    int64_t widest, in_widest;
    GHashTable *first_servers; /* by node */
    bool on_reused_host, timed_out, unfinished;
    bool shares_folders; /* several hosts log into one */
} ha_gathering;

ha_gathering ha_gathering_new(ha_attempt *attempt, ha_period time);
void ha_gathering_clear(ha_gathering *gathering);

/* Adds ranks that ran in `time`. Only with `more_may_join` can the two questions below be asked afterwards. */
void ha_gathering_add(ha_gathering *into, const GPtrArray *ranks, ha_period time, bool more_may_join);

bool ha_has_no_room(const ha_gathering *into, const ha_rank *rank);
/* Lower is nearer. `time` is that of the rank's whole group. */
int64_t ha_remoteness(const ha_gathering *into, const ha_rank *rank, ha_period time);

#endif
