#include "gathering.h"

#define SAME_RUN_SLACK (10 * HA_MINUTE)

/* Its names and ranks, which no other process of its job has all of. Rotation may leave just the job's. */
static void *signature_key(const ha_rank *rank)
{
    uint64_t sum = 0;
    bool ranked = false;
    HA_FOR (ha_member, member, rank->members) {
        if (member->log.rank != HA_NONE && ha_is_world_name(member->log.name) && rank->log.started == HA_NONE)
            return ha_key(member->log.name, member->log.rank, 3);
        sum += GPOINTER_TO_SIZE(ha_key(member->log.name, member->log.rank, 3));
        ranked |= member->log.rank != HA_NONE;
    }
    return ranked ? GSIZE_TO_POINTER(sum) : NULL;
}

static void *widest_key(const ha_rank *rank)
{
    const ha_member *widest = ha_widest_member(rank);
    return widest && widest->log.time != HA_NONE ? ha_key(widest->log.name, widest->log.rank, widest->log.size) : NULL;
}

static void *pid_key(const ha_rank *rank)
{
    return rank->log.pid != HA_NONE ? ha_key(rank->log.node, rank->log.pid, 5) : NULL;
}

static void *folder_key(const ha_rank *rank)
{
    g_autofree char *folder = g_path_get_dirname(rank->log.node);
    return ha_key(folder, HA_NONE, 4);
}

static const ha_period *held(const ha_gathering *into, void *key)
{
    return key ? g_hash_table_lookup(into->held, key) : NULL;
}

static bool is_waiting_to_join(const ha_rank *rank)
{
    return rank->members->len == 1 && ha_is_still_joining(rank->members->pdata[0]);
}

static bool is_full(const ha_gathering *into)
{
    return into->widest > 0 && into->in_widest >= into->widest;
}

/* Nobody is still to join a job that has issued operators and ended. */
static bool starts_over(ha_period before, ha_period after)
{
    return before.worked && after.started && !after.worked && after.first > before.last;
}

static bool has_timed_out(const ha_rank *rank)
{
    HA_FOR (ha_event, event, rank->events)
        if (event->kind == HA_EV_TASK || event->kind == HA_EV_DEVICE_TIMEOUT || event->kind == HA_EV_LINK)
            return true;
    return false;
}

static bool ended_otherwise(const ha_gathering *into, const ha_rank *rank)
{
    return has_timed_out(rank) ? !into->timed_out : rank->log.finished != HA_NONE && into->timed_out;
}

/* Whether a job that timed out and one that ended in good order ran at different times, on different hosts. */
static bool has_moved(const ha_gathering *into, const ha_rank *rank)
{
    ha_period own = ha_period_of(rank);
    return own.worked && !own.started && into->time.worked && ha_time_between(into->time, own) > 0 &&
           ended_otherwise(into, rank) && (into->timed_out || !into->unfinished);
}

/* Counting back from a host's last run needs no common clock. It fails only where hosts ran different jobs. */
static bool is_of_other_run(const ha_gathering *into, const ha_period *node, const ha_rank *rank)
{
    ha_period own = ha_period_of(rank);
    if (!rank->host_was_reused)
        return !node && has_moved(into, rank);
    if (node)
        return node->later_runs != own.later_runs && ha_time_between(*node, own) > 0;
    return into->on_reused_host && into->time.later_runs != own.later_runs &&
           ABS(into->time.last - own.last) > HA_MINUTE;
}

bool ha_has_no_room(const ha_gathering *into, const ha_rank *rank)
{
    ha_period own = ha_period_of(rank);
    const ha_period *node = held(into, ha_host_key(rank)), *twin = held(into, signature_key(rank));
    const ha_period *device = held(into, ha_device_key(rank, rank->shares_folder));
    if (rank->has_twin)
        return false;
    /* Errors whose run log could not be found may come long after it ends. */
    if (ha_is_orphan(rank))
        return node && node->started && own.last > 0 && node->first - own.last > SAME_RUN_SLACK;
    if (is_of_other_run(into, node, rank))
        return true;
    if (node && !rank->shares_folder && (starts_over(*node, own) || starts_over(own, *node)))
        return true;
    bool same_device = rank->log.server || (!into->shares_folders && !is_waiting_to_join(rank));
    if (held(into, widest_key(rank)) || (device && same_device && ha_time_between(*device, own) > 0))
        return true;
    if (twin && (ha_time_between(*twin, own) > 0 || !held(into, folder_key(rank))) &&
        !(node && ha_time_between(*node, own) <= 0))
        return true;
    const ha_period *namesake = held(into, pid_key(rank));
    if (is_full(into) && (rank->members->len || (namesake && own.started && own.first > namesake->first)))
        return true;
    /* Only start-up lines begin an attempt, never a gap alone. */
    const ha_member *widest = ha_widest_member(rank);
    int64_t slack = widest && widest->log.joined != HA_NONE ? 0 : SAME_RUN_SLACK;
    return node && ha_time_between(*node, own) > slack && (own.first > node->last ? own.started : node->started) &&
           !(is_waiting_to_join(rank) && own.first > node->last);
}

static void add_rank(ha_gathering *into, ha_rank *rank)
{
    ha_attempt *attempt = into->attempt;
    rank->attempt = attempt;
    g_ptr_array_add(attempt->ranks, rank);
    if (rank->log.first_time > 0)
        attempt->first_time = ha_least(attempt->first_time, rank->log.first_time);
    attempt->last_time = MAX(attempt->last_time, rank->log.last_time);
    into->unfinished |= rank->log.finished == HA_NONE;
    into->timed_out |= has_timed_out(rank);
    into->on_reused_host |= rank->host_was_reused;
    attempt->has_hccl |= ha_uses_hccl(rank);
}

static void hold_places(ha_gathering *into, const ha_rank *rank)
{
    const ha_member *widest = ha_widest_member(rank);
    if (widest && widest->log.time != HA_NONE && widest->log.size >= into->widest) {
        into->in_widest = widest->log.size > into->widest ? 1 : into->in_widest + 1;
        into->widest = widest->log.size;
    }
    const char *first_server = g_hash_table_lookup(into->first_servers, ha_node_key(rank));
    into->shares_folders |= ha_text_clash(first_server, rank->log.server);
    if (!first_server)
        g_hash_table_insert(into->first_servers, ha_node_key(rank), (void *)rank->log.server);
    void *keys[] = {ha_host_key(rank),   ha_node_key(rank), ha_device_key(rank, true), ha_device_key(rank, false),
                    signature_key(rank), widest_key(rank),  folder_key(rank),          pid_key(rank)};
    ha_period own = ha_period_of(rank);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        ha_period *known = (ha_period *)held(into, keys[i]);
        if (known)
            ha_widen(known, own);
        else if (keys[i])
            g_hash_table_insert(into->held, keys[i], g_memdup2(&own, sizeof own));
    }
}

/* The same clock counts most, then the same ending, then the same folder. */
int64_t ha_remoteness(const ha_gathering *into, const ha_rank *rank, ha_period time)
{
    const ha_period *node = held(into, ha_host_key(rank));
    int64_t tier = node && ha_time_between(*node, time) <= 0 ? 0 : held(into, folder_key(rank)) ? 1 : 2;
    tier += 3 * (tier > 0 && !rank->host_was_reused && into->on_reused_host && ended_otherwise(into, rank));
    tier += 6 * (is_full(into) && rank->log.started != HA_NONE && ha_uses_hccl(rank));
    return (tier << 58) + MAX(0, ha_time_between(node ? *node : into->time, time));
}

ha_gathering ha_gathering_new(ha_attempt *attempt, ha_period time)
{
    return (ha_gathering){attempt, g_hash_table_new_full(NULL, NULL, NULL, g_free), time,
                          .first_servers = g_hash_table_new(NULL, NULL)};
}

void ha_gathering_clear(ha_gathering *gathering)
{
    g_hash_table_unref(gathering->held);
    g_hash_table_unref(gathering->first_servers);
}

void ha_gathering_add(ha_gathering *into, const GPtrArray *ranks, ha_period time, bool more_may_join)
{
    ha_widen(&into->time, time);
    HA_FOR (ha_rank, rank, ranks) {
        add_rank(into, rank);
        if (more_may_join)
            hold_places(into, rank);
    }
}
