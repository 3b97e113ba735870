/* Turns one process's fragments into summary rows: memberships from its init lines, then channels, events, counts. */
#ifndef HA_LIFE_H
#define HA_LIFE_H

#include "fragment.h"

/* Adds one process, given its fragments with those of its run log first, in time order. */
void ha_summarise_life(const ha_log_process *process, const GPtrArray *fragments, ha_summary *summary, int holder);

typedef struct {
    ha_summary *summary;
    ha_log_process process;
    guint first_membership;
    GHashTable *latest_by_name; /* a membership's ordinal, plus one */
    GArray *earlier;            /* per ordinal, that of the previous membership with its name */
    GArray *threads;            /* per ordinal, the thread that initialised it */
    const char *last_file, *last_file_kept;
} ha_life;

/* The steps of ha_summarise_life. The first makes the memberships, which the others look up and add to. */
void ha_replay_inits(ha_life *self, const GPtrArray *fragments);
void ha_join_channels(ha_life *self, const GPtrArray *fragments, int holder);

/* The membership that had this name at this time. One whose init lines are gone is made here. */
ha_membership *ha_membership_named(ha_life *self, const char *name, int64_t time);
/* Sets the event's membership, if it names a communicator. */
void ha_place_event(ha_life *self, ha_event *event);

#endif
