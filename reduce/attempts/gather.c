/* Groups processes into attempts.
 *
 * A root id joins the processes that share it for certain. A group whose start-up lines survive with one is an
 * attempt. Any other group, as after rotation or rank-table init, joins the nearest attempt that has room for it. */
#include "places.h"

#define SAME_RUN_SLACK (10 * HA_MINUTE)

typedef struct {
    GPtrArray *ranks;
    ha_period time;
    bool founded;
} group;

/* An attempt being built, with the time for which it held each node, device and rank. */
typedef struct {
    ha_attempt *attempt;
    GHashTable *held;
    ha_period time;
    int64_t widest, in_widest;
    GHashTable *first_servers; /* by node */
    bool shares_folders;       /* several hosts log into one */
} gathering;

static const char *unique_id(const ha_member *member)
{
    if (member->log.time != HA_NONE && member->log.time < member->who->log.unbroken_since)
        return NULL;
    return member->log.root_id || !ha_is_root_id(member->log.name) ? member->log.root_id : member->log.name;
}

static guint find_root(guint *parents, guint item)
{
    while (parents[item] != item)
        item = parents[item] = parents[parents[item]];
    return item;
}

static bool is_of_interest(const ha_rank *rank)
{
    return rank->collected && (rank->events->len || rank->log.partial || ha_uses_hccl(rank));
}

static GArray *group_by_root_ids(const GPtrArray *ranks)
{
    g_autofree guint *parents = g_new(guint, ranks->len + 1);
    g_autoptr(GHashTable) first_with_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < ranks->len; i++) {
        parents[i] = i;
        HA_FOR (ha_member, member, ((ha_rank *)ranks->pdata[i])->members) {
            void *id = (void *)unique_id(member), *other;
            if (id && g_hash_table_lookup_extended(first_with_id, id, NULL, &other)) {
                guint a = find_root(parents, i), b = find_root(parents, GPOINTER_TO_UINT(other));
                parents[MAX(a, b)] = MIN(a, b);
            } else if (id) {
                g_hash_table_insert(first_with_id, id, GUINT_TO_POINTER(i));
            }
        }
    }
    GArray *groups = HA_ARRAY(group);
    g_autofree guint *group_of_root = g_new0(guint, ranks->len + 1);
    for (guint i = 0; i < ranks->len; i++) {
        ha_rank *rank = ranks->pdata[i];
        if (find_root(parents, i) == i) {
            group_of_root[i] = groups->len;
            g_array_append_vals(groups, &(group){.ranks = g_ptr_array_new(), .time = ha_period_of(rank)}, 1);
        }
        group *own = HA_AT(group, groups, group_of_root[find_root(parents, i)]);
        const ha_member *widest = ha_widest_member(rank);
        g_ptr_array_add(own->ranks, rank);
        ha_widen(&own->time, ha_period_of(rank));
        own->founded |= rank->log.started != HA_NONE && widest && unique_id(widest) && widest->log.joined != HA_NONE;
    }
    return groups;
}

/* Its names and ranks, which no other process of its job has all of. */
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

static const ha_period *held(const gathering *into, void *key)
{
    return key ? g_hash_table_lookup(into->held, key) : NULL;
}

static bool is_waiting_to_join(const ha_rank *rank)
{
    return rank->members->len == 1 && ha_is_still_joining(rank->members->pdata[0]);
}

static bool is_full(const gathering *into)
{
    return into->widest > 0 && into->in_widest >= into->widest;
}

/* Nobody is still to join a job that has issued operators and ended. */
static bool starts_over(ha_period before, ha_period after)
{
    return before.worked && after.started && !after.worked && after.first > before.last;
}

static bool has_no_room(const gathering *into, const ha_rank *rank)
{
    ha_period own = ha_period_of(rank);
    const ha_period *node = held(into, ha_host_key(rank)), *twin = held(into, signature_key(rank));
    const ha_period *device = held(into, ha_device_key(rank, rank->shares_folder));
    if (rank->has_twin)
        return false;
    /* Errors whose run log could not be found may come long after it ends. */
    if (ha_is_orphan(rank))
        return node && node->started && own.last > 0 && node->first - own.last > SAME_RUN_SLACK;
    const ha_period *beside = node ? node : &into->time;
    if (!rank->shares_folder && beside->later_runs != own.later_runs && ha_time_between(*beside, own) > 0)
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

static void add_rank(gathering *into, ha_rank *rank)
{
    ha_attempt *attempt = into->attempt;
    rank->attempt = attempt;
    g_ptr_array_add(attempt->ranks, rank);
    if (rank->log.first_time > 0)
        attempt->first_time = ha_least(attempt->first_time, rank->log.first_time);
    attempt->last_time = MAX(attempt->last_time, rank->log.last_time);
    attempt->has_hccl |= ha_uses_hccl(rank);
}

static void hold_places(gathering *into, const ha_rank *rank)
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

/* Lower is nearer: the same clock counts most, then the same folder. */
static int64_t remoteness(const gathering *into, const group *each)
{
    const ha_rank *rank = each->ranks->pdata[0];
    const ha_period *node = held(into, ha_host_key(rank));
    int64_t tier = node && ha_time_between(*node, each->time) <= 0 ? 0 : held(into, folder_key(rank)) ? 1 : 2;
    tier += 3 * (is_full(into) && rank->log.started != HA_NONE && ha_uses_hccl(rank));
    return (tier << 58) + MAX(0, ha_time_between(node ? *node : into->time, each->time));
}

static gathering *nearest_with_room(GArray *gatherings, const group *each)
{
    gathering *nearest = NULL;
    HA_EACH (gathering, into, gatherings) {
        bool fits = !nearest || remoteness(into, each) < remoteness(nearest, each);
        for (guint i = 0; fits && i < each->ranks->len; i++)
            fits = !has_no_room(into, each->ranks->pdata[i]);
        nearest = fits ? into : nearest;
    }
    return nearest;
}

static int in_placing_order(const void *a, const void *b)
{
    const group *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->founded, left->founded));
    HA_RETURN_UNLESS_TIED(HA_ORDER(!((ha_rank *)left->ranks->pdata[0])->members->len,
                                   !((ha_rank *)right->ranks->pdata[0])->members->len));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->time.later_runs, right->time.later_runs));
    return HA_ORDER(right->time.last, left->time.last);
}

/* Processes of interest; failing those, any that wrote a CANN record. */
static GPtrArray *participants(const ha_job *job)
{
    GPtrArray *ranks = g_ptr_array_new();
    for (int strict = 1; strict >= 0 && !ranks->len; strict--) {
        HA_FOR (ha_rank, rank, job->ranks) {
            rank->row = ranks->len;
            if (strict ? is_of_interest(rank) : rank->collected && rank->log.first_time != HA_NONE)
                g_ptr_array_add(ranks, rank);
        }
    }
    return ranks;
}

/* In a job that was restarted, what came before a pause between two files may be an earlier process's. */
static void doubt_earlier_files(ha_rank *rank)
{
    ha_log_process *log = &rank->log;
    if (log->unbroken_since == HA_NONE)
        return;
    log->recovered = MAX(log->recovered, log->unbroken_since - 1);
    log->lost_lines++;
    for (guint i = rank->events->len; i--;)
        if (((ha_event *)rank->events->pdata[i])->time < log->unbroken_since)
            g_ptr_array_remove_index(rank->events, i);
}

void ha_find_attempts(ha_job *job)
{
    g_autoptr(GPtrArray) ranks = participants(job);
    g_autoptr(GArray) groups = group_by_root_ids(ranks);
    g_autoptr(GArray) gatherings = HA_ARRAY(gathering);
    bool all_founded = true;
    HA_EACH (group, each, groups)
        all_founded &= each->founded;
    if (groups->len > 1)
        ha_count_later_runs(ranks);
    HA_EACH (group, each, groups)
        HA_FOR (ha_rank, rank, each->ranks)
            each->time.later_runs = MAX(each->time.later_runs, rank->later_runs);
    g_array_sort(groups, in_placing_order);
    HA_EACH (group, each, groups) {
        gathering *into = each->founded ? NULL : nearest_with_room(gatherings, each);
        if (!into) {
            gathering fresh = {ha_attempt_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free), each->time,
                               .first_servers = g_hash_table_new(NULL, NULL)};
            g_ptr_array_add(job->attempts, fresh.attempt);
            g_array_append_val(gatherings, fresh);
            into = HA_AT(gathering, gatherings, gatherings->len - 1);
        }
        ha_widen(&into->time, each->time);
        HA_FOR (ha_rank, rank, each->ranks) {
            add_rank(into, rank);
            if (!all_founded)
                hold_places(into, rank);
        }
        g_ptr_array_unref(each->ranks);
    }
    HA_EACH (gathering, each, gatherings) {
        g_hash_table_unref(each->held);
        g_hash_table_unref(each->first_servers);
    }
    for (guint i = 0; job->attempts->len > 1 && i < ranks->len; i++)
        doubt_earlier_files(ranks->pdata[i]);
    ha_order_attempts(job);
}
