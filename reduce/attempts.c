/* Groups processes into attempts.
 *
 * A root id joins the processes that share it for certain. A group whose start-up lines survive with one is an
 * attempt. Any other group, as after rotation or rank-table init, joins the nearest attempt that has room for it. */
#include "job.h"

#define SAME_RUN_SLACK (10 * HA_MINUTE)
#define STARTED_TOGETHER HA_MINUTE

typedef struct {
    int64_t first, last;
    bool started;
} span;

typedef struct {
    GPtrArray *ranks;
    span time;
    bool founded;
    int later_on_device; /* how many later processes used one of its devices */
} group;

/* An attempt being built, with the time for which it held each node, device and rank. */
typedef struct {
    ha_attempt *attempt;
    GHashTable *held;
    int64_t widest, in_widest;
    GHashTable *first_servers; /* by node */
    bool shares_folders;       /* several hosts log into one */
} gathering;

static span span_of(const ha_rank *rank)
{
    return (span){rank->log.first_time, rank->log.last_time, rank->log.started != HA_NONE};
}

static void widen(span *whole, span part)
{
    *whole = (span){ha_least(whole->first, part.first), MAX(whole->last, part.last), whole->started || part.started};
}

/* How far apart two spans are; not positive if they overlap. */
static int64_t distance(span a, span b)
{
    return a.first <= 0 || b.first <= 0 ? 0 : MAX(a.first - b.last, b.first - a.last);
}

static const char *unique_id(const ha_member *member)
{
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
            g_array_append_vals(groups, &(group){.ranks = g_ptr_array_new(), .time = span_of(rank)}, 1);
        }
        group *own = HA_AT(group, groups, group_of_root[find_root(parents, i)]);
        const ha_member *widest = ha_widest_member(rank);
        g_ptr_array_add(own->ranks, rank);
        widen(&own->time, span_of(rank));
        own->founded |= rank->log.started != HA_NONE && widest && unique_id(widest) && widest->log.joined != HA_NONE;
    }
    return groups;
}

/* A folder may hold several hosts, so a place is as exact as the process knows it. */
static void *node_key(const ha_rank *rank, bool exact)
{
    return ha_key(rank->log.node, exact && rank->log.server ? (int64_t)g_str_hash(rank->log.server) : HA_NONE, 0);
}

/* Containers may each call their one device 0, so the physical id is the better one. */
static void *device_key(const ha_rank *rank, bool exact)
{
    int64_t device = exact ? ha_device_of(rank) : rank->log.logic_device;
    if (device == HA_NONE)
        return NULL;
    return exact && rank->log.server ? ha_key(rank->log.server, device, 1)
                                     : ha_key(rank->log.node, rank->log.logic_device, 2);
}

/* Its names and ranks, which no other process of its job has all of. */
static void *signature_key(const ha_rank *rank)
{
    uint64_t sum = 0;
    bool ranked = false;
    HA_FOR (ha_member, member, rank->members) {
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

static const span *held(const gathering *into, void *key)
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

static bool has_no_room(const gathering *into, const ha_rank *rank)
{
    span own = span_of(rank);
    const span *node = held(into, node_key(rank, true)), *twin = held(into, signature_key(rank));
    const span *device = held(into, device_key(rank, true));
    /* Errors whose run log could not be found may come long after it ends. */
    if (ha_is_orphan(rank))
        return node && node->started && own.last > 0 && node->first - own.last > SAME_RUN_SLACK;
    bool same_device = rank->log.server || (!into->shares_folders && !is_waiting_to_join(rank));
    if (held(into, widest_key(rank)) || (device && same_device && distance(*device, own) > 0))
        return true;
    if (twin && (distance(*twin, own) > 0 || !held(into, folder_key(rank))) && !(node && distance(*node, own) <= 0))
        return true;
    const span *namesake = held(into, pid_key(rank));
    if (is_full(into) && (rank->members->len || (namesake && own.started && own.first > namesake->first)))
        return true;
    /* Only start-up lines begin an attempt, never a gap alone. */
    const ha_member *widest = ha_widest_member(rank);
    int64_t slack = widest && widest->log.joined != HA_NONE ? 0 : SAME_RUN_SLACK;
    return node && distance(*node, own) > slack && (own.first > node->last ? own.started : node->started) &&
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
    const char *first_server = g_hash_table_lookup(into->first_servers, node_key(rank, false));
    into->shares_folders |= ha_text_clash(first_server, rank->log.server);
    if (!first_server)
        g_hash_table_insert(into->first_servers, node_key(rank, false), (void *)rank->log.server);
    void *keys[] = {node_key(rank, true), node_key(rank, false), device_key(rank, true), device_key(rank, false),
                    signature_key(rank),  widest_key(rank),      folder_key(rank),       pid_key(rank)};
    span own = span_of(rank);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        span *known = (span *)held(into, keys[i]);
        if (known)
            widen(known, own);
        else if (keys[i])
            g_hash_table_insert(into->held, keys[i], g_memdup2(&own, sizeof own));
    }
}

/* Lower is nearer: the same clock counts most, then the same folder. */
static int64_t remoteness(const gathering *into, const group *each)
{
    const ha_rank *rank = each->ranks->pdata[0];
    const span *node = held(into, node_key(rank, true));
    span whole = {into->attempt->first_time, into->attempt->last_time, false};
    int64_t tier = node && distance(*node, each->time) <= 0 ? 0 : held(into, folder_key(rank)) ? 1 : 2;
    tier += 3 * (is_full(into) && rank->log.started != HA_NONE && ha_uses_hccl(rank));
    return (tier << 58) + MAX(0, distance(node ? *node : whole, each->time));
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

static int by_end_of_log(const void *a, const void *b)
{
    return HA_ORDER((*(ha_rank *const *)b)->log.last_time, (*(ha_rank *const *)a)->log.last_time);
}

/* The nodes that hold the logs of several hosts. */
static GHashTable *shared_folders(const GPtrArray *ranks)
{
    GHashTable *shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) servers = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, ranks) {
        void *node = node_key(rank, false);
        if (ha_text_clash(g_hash_table_lookup(servers, node), rank->log.server))
            g_hash_table_add(shared, node);
        else if (rank->log.server)
            g_hash_table_insert(servers, node, (void *)rank->log.server);
    }
    return shared;
}

/* A device whose latest logs were not collected counts too few later runs. Those that ran beside it know better. */
static void share_counts_on_hosts(const GPtrArray *by_time)
{
    for (int backwards = 0; backwards < 2; backwards++) {
        g_autoptr(GHashTable) neighbours = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < by_time->len; i++) {
            ha_rank *rank = by_time->pdata[backwards ? by_time->len - 1 - i : i];
            if (!rank->log.server || rank->log.started == HA_NONE)
                continue;
            const ha_rank *neighbour = g_hash_table_lookup(neighbours, node_key(rank, true));
            if (neighbour && ABS(neighbour->log.started - rank->log.started) < STARTED_TOGETHER &&
                distance(span_of(neighbour), span_of(rank)) <= 0)
                rank->index = MAX(rank->index, neighbour->index);
            g_hash_table_insert(neighbours, node_key(rank, true), rank);
        }
    }
}

/* Clocks differ between hosts, but each host's last run is the job's last. */
static void count_later_runs(const GPtrArray *ranks, GArray *groups)
{
    g_autoptr(GHashTable) shared = shared_folders(ranks);
    g_autoptr(GPtrArray) latest_first = g_ptr_array_copy((GPtrArray *)ranks, NULL, NULL);
    g_ptr_array_sort(latest_first, by_end_of_log);
    g_autoptr(GHashTable) next_on_device = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, latest_first) {
        void *device = device_key(rank, g_hash_table_contains(shared, node_key(rank, false)));
        const ha_rank *next = device ? g_hash_table_lookup(next_on_device, device) : NULL;
        rank->index = next ? next->index + (distance(span_of(next), span_of(rank)) > 0) : 0;
        g_hash_table_insert(next_on_device, device, rank);
    }
    share_counts_on_hosts(latest_first);
    HA_EACH (group, each, groups)
        HA_FOR (ha_rank, rank, each->ranks)
            each->later_on_device = MAX(each->later_on_device, rank->index);
}

static int in_placing_order(const void *a, const void *b)
{
    const group *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->founded, left->founded));
    HA_RETURN_UNLESS_TIED(HA_ORDER(!((ha_rank *)left->ranks->pdata[0])->members->len,
                                   !((ha_rank *)right->ranks->pdata[0])->members->len));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->later_on_device, right->later_on_device));
    return HA_ORDER(right->time.last, left->time.last);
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
            if (g_hash_table_lookup_extended(clock_errors, node_key(rank, true), NULL, &error) || any_host)
                g_array_append_vals(starts, &(int64_t){rank->log.first_time - (intptr_t)error}, 1);
        }
    }
    int64_t start = ha_median(starts);
    HA_FOR (ha_rank, rank, attempt->ranks)
        if (rank->log.first_time > 0 && !g_hash_table_contains(clock_errors, node_key(rank, true)))
            g_hash_table_insert(clock_errors, node_key(rank, true), (void *)(intptr_t)(rank->log.first_time - start));
    return start;
}

static void put_in_order(ha_job *job)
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

void ha_find_attempts(ha_job *job)
{
    g_autoptr(GPtrArray) ranks = participants(job);
    g_autoptr(GArray) groups = group_by_root_ids(ranks);
    g_autoptr(GArray) gatherings = HA_ARRAY(gathering);
    bool all_founded = true;
    HA_EACH (group, each, groups)
        all_founded &= each->founded;
    if (!all_founded)
        count_later_runs(ranks, groups);
    g_array_sort(groups, in_placing_order);
    HA_EACH (group, each, groups) {
        gathering *into = each->founded ? NULL : nearest_with_room(gatherings, each);
        if (!into) {
            gathering fresh = {ha_attempt_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .first_servers = g_hash_table_new(NULL, NULL)};
            g_ptr_array_add(job->attempts, fresh.attempt);
            g_array_append_val(gatherings, fresh);
            into = HA_AT(gathering, gatherings, gatherings->len - 1);
        }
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
    put_in_order(job);
}
