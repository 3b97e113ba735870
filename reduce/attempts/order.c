/* Puts runs in order of time, though each host has a clock of its own. */
#include "places.h"

#define STARTED_TOGETHER HA_MINUTE

static int by_end_of_log(const void *a, const void *b)
{
    return HA_ORDER((*(ha_rank *const *)b)->log.last_time, (*(ha_rank *const *)a)->log.last_time);
}

/* Several hosts or containers log into a folder if it has two servers, or one device in use twice at once. */
static void mark_shared_folders(const GPtrArray *by_time)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) servers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, by_time) {
        void *node = ha_node_key(rank), *device = ha_is_orphan(rank) ? NULL : ha_device_key(rank, false);
        const ha_rank *user = g_hash_table_lookup(users, device);
        if (device && user && ha_time_between(ha_period_of(user), ha_period_of(rank)) <= 0)
            g_hash_table_add(shared, node);
        g_hash_table_insert(users, device, rank);
        if (ha_text_clash(g_hash_table_lookup(servers, node), rank->log.server))
            g_hash_table_add(shared, node);
        else if (rank->log.server)
            g_hash_table_insert(servers, node, (void *)rank->log.server);
    }
    HA_FOR (ha_rank, rank, by_time)
        rank->shares_folder = g_hash_table_contains(shared, ha_node_key(rank));
}

static bool ran_together(const ha_rank *a, const ha_rank *b)
{
    ha_period first = ha_period_of(a), second = ha_period_of(b);
    int64_t apart = ha_time_between(first, second);
    if (!first.started || !second.started)
        return apart < HA_QUICKEST_RESTART;
    return ABS(a->log.started - b->log.started) < STARTED_TOGETHER && apart <= 0;
}

/* A device whose latest logs were not collected counts too few later runs. Those that ran beside it know better. */
static void share_counts_on_hosts(const GPtrArray *by_time)
{
    for (int backwards = 0; backwards < 2; backwards++) {
        g_autoptr(GHashTable) neighbours = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < by_time->len; i++) {
            ha_rank *rank = by_time->pdata[backwards ? by_time->len - 1 - i : i];
            if ((rank->shares_folder && !rank->log.server) || ha_is_orphan(rank))
                continue;
            void *host = ha_host_key(rank);
            const ha_rank *neighbour = g_hash_table_lookup(neighbours, host);
            if (neighbour && ran_together(neighbour, rank))
                rank->later_runs = MAX(rank->later_runs, neighbour->later_runs);
            g_hash_table_insert(neighbours, host, rank);
        }
    }
}

static bool may_go_on_as(const ha_rank *ended, const ha_rank *successor)
{
    HA_FOR (ha_event, event, ended->events)
        if (event->kind > HA_EV_WAITING && event->kind < HA_EV_ERROR)
            return false;
    return ended->log.pid == successor->log.pid && successor->log.started == HA_NONE;
}

static void mark_reused_hosts(const GPtrArray *ranks)
{
    g_autoptr(GHashTable) reused = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, ranks)
        if (rank->later_runs)
            g_hash_table_add(reused, ha_node_key(rank));
    HA_FOR (ha_rank, rank, ranks)
        rank->host_was_reused = !rank->shares_folder && g_hash_table_contains(reused, ha_node_key(rank));
}

void ha_count_later_runs(const GPtrArray *ranks)
{
    g_autoptr(GPtrArray) latest_first = g_ptr_array_copy((GPtrArray *)ranks, NULL, NULL);
    g_ptr_array_sort(latest_first, by_end_of_log);
    mark_shared_folders(latest_first);
    g_autoptr(GHashTable) next_on_device = g_hash_table_new(NULL, NULL);
    ha_rank *ended = NULL, *successor = NULL;
    int restarts = 0;
    HA_FOR (ha_rank, rank, latest_first) {
        void *device = ha_device_key(rank, rank->shares_folder);
        ha_rank *next = device ? g_hash_table_lookup(next_on_device, device) : NULL;
        rank->later_runs = next ? next->later_runs + (ha_time_between(ha_period_of(next), ha_period_of(rank)) > 0) : 0;
        g_hash_table_insert(next_on_device, device, rank);
        if (next && rank->later_runs && !restarts++) {
            ended = rank;
            successor = next;
        }
    }
    /* No rank restarts alone. That is one process, split by a pause after a short file. */
    if (restarts == 1 && may_go_on_as(ended, successor)) {
        ended->later_runs = 0;
        ended->has_twin = successor->has_twin = true;
    }
    share_counts_on_hosts(latest_first);
    mark_reused_hosts(ranks);
}

static int by_start(const void *a, const void *b)
{
    return HA_ORDER((*(ha_attempt *const *)a)->typical_start, (*(ha_attempt *const *)b)->typical_start);
}

static int by_place_in_job(const void *a, const void *b)
{
    return HA_ORDER((*(ha_rank *const *)a)->row, (*(ha_rank *const *)b)->row);
}

/* Dates an attempt on one clock for all: hosts that it shares with another attempt relate the two. */
static int64_t typical_start(const ha_attempt *attempt, GHashTable *clock_errors)
{
    g_autoptr(GArray) starts = HA_ARRAY(int64_t);
    for (int any_host = 0; any_host < 2 && !starts->len; any_host++) {
        HA_FOR (ha_rank, rank, attempt->ranks) {
            void *error = NULL;
            if (g_hash_table_lookup_extended(clock_errors, ha_host_key(rank), NULL, &error) || any_host)
                g_array_append_vals(starts, &(int64_t){ha_period_of(rank).first - (intptr_t)error}, 1);
        }
    }
    int64_t start = ha_median(starts);
    HA_FOR (ha_rank, rank, attempt->ranks)
        if (rank->log.first_time > 0 && !g_hash_table_contains(clock_errors, ha_host_key(rank)))
            g_hash_table_insert(clock_errors, ha_host_key(rank), (void *)(intptr_t)(ha_period_of(rank).first - start));
    return start;
}

void ha_order_attempts(ha_job *job)
{
    g_autoptr(GHashTable) clock_errors = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_attempt, attempt, job->attempts) {
        g_ptr_array_sort(attempt->ranks, by_place_in_job);
        HA_FOR (ha_rank, rank, attempt->ranks)
            rank->index = (int)attempt->collected++;
        if (job->attempts->len > 1)
            attempt->typical_start = typical_start(attempt, clock_errors);
    }
    g_ptr_array_sort(job->attempts, by_start);
    for (guint i = 0; i < job->attempts->len; i++)
        ((ha_attempt *)job->attempts->pdata[i])->number = i;
}
