/* Which of the processes with one pid under one root a file belongs to: restarts and other hosts repeat pids. */
#ifndef HA_NAMESAKES_H
#define HA_NAMESAKES_H

#include "fragment.h"

typedef struct ha_open_life {
    ha_log_process process;
    struct ha_open_life *before, *after; /* across a restart whose start-up lines were rotated away */
    GPtrArray *fragments;
    const ha_fragment *earliest, *latest; /* of its run log */
    bool has_work, has_debug_log, waited;
    unsigned start_marks; /* of its run log */
} ha_open_life;

/* The lives of one pid under one root. It owns them and its lists, but no fragment. */
typedef struct {
    ha_fragment **fragments;
    guint count;
    GPtrArray *lives, *idle; /* idle ones have only started so far */
    GHashTable *by_rank;     /* lists of lives, by communicator name and rank; NULL while there is one life */
} ha_namesakes;

/* NULL if the fragment begins a life. */
ha_open_life *ha_life_for(const ha_namesakes *all, const ha_fragment *fragment);

/* Whether a fragment that begins a life, with no start-up lines, may be the next run of the last one. */
bool ha_may_be_restart(const ha_open_life *last, const ha_fragment *fragment);

/* Whether a debug log ended before what is left of a rotated run log, which shows work. It is then that of an earlier
 * process with the same pid, or its errors were survived. */
bool ha_is_history(const ha_open_life *candidate, const ha_fragment *fragment);

/* Files the life in `by_rank` under the ranks that the fragment names. */
void ha_index_ranks(ha_namesakes *all, ha_open_life *owner, const ha_fragment *fragment);

#endif
