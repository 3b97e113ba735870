/* Where and when a process ran, as far as its logs say. */
#ifndef HA_PLACES_H
#define HA_PLACES_H

#include "job.h"

typedef struct {
    int64_t first, last;
    bool started, worked;
    int later_runs;
} ha_period;

static inline ha_period ha_period_of(const ha_rank *rank)
{
    const ha_log_process *log = &rank->log;
    bool worked = false;
    HA_FOR (ha_member, member, rank->members)
        worked |= member->channels != NULL;
    return (ha_period){MAX(log->first_time, log->unbroken_since), log->last_time, log->started > log->unbroken_since,
                       worked, rank->later_runs};
}

static inline void ha_widen(ha_period *whole, ha_period part)
{
    *whole =
        (ha_period){ha_least(whole->first, part.first), MAX(whole->last, part.last), whole->started || part.started,
                    whole->worked || part.worked, MAX(whole->later_runs, part.later_runs)};
}

/* How far apart two periods are; not positive if they overlap. */
static inline int64_t ha_time_between(ha_period a, ha_period b)
{
    return a.first <= 0 || b.first <= 0 ? 0 : MAX(a.first - b.last, b.first - a.last);
}

static inline void *ha_node_key(const ha_rank *rank)
{
    return ha_key(rank->log.node, HA_NONE, 0);
}

/* In a folder of several hosts, a place is as exact as the process knows it. */
static inline void *ha_host_key(const ha_rank *rank)
{
    return rank->shares_folder && rank->log.server ? ha_key(rank->log.node, g_str_hash(rank->log.server), 0)
                                                   : ha_node_key(rank);
}

/* Containers may each call their one device 0, so the physical id is the better one. */
static inline void *ha_device_key(const ha_rank *rank, bool exact)
{
    int64_t device = exact ? ha_device_of(rank) : rank->log.logic_device;
    if (device == HA_NONE)
        return NULL;
    return exact && rank->log.server ? ha_key(rank->log.server, device, 1)
                                     : ha_key(rank->log.node, rank->log.logic_device, 2);
}

/* Sets each rank's `later_runs`. Clocks differ between hosts, but each host's last run is the job's last. */
void ha_count_later_runs(const GPtrArray *ranks);

/* Sorts and numbers the job's attempts, and their ranks. */
void ha_order_attempts(ha_job *job);

#endif
