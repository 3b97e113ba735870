/* Groups processes into attempts.
 *
 * A root id joins the processes that share it for certain. A group whose start-up lines survive with one is an
 * attempt. Any other group, as after rotation or rank-table init, joins the nearest attempt that has room for it. */
#include "gathering.h"

typedef struct {
    GPtrArray *ranks;
    ha_period time;
    bool founded;
} group;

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

static ha_gathering *nearest_with_room(GArray *gatherings, const group *each)
{
    const ha_rank *first = each->ranks->pdata[0];
    ha_gathering *nearest = NULL;
    HA_EACH (ha_gathering, into, gatherings) {
        bool fits = !nearest || ha_remoteness(into, first, each->time) < ha_remoteness(nearest, first, each->time);
        for (guint i = 0; fits && i < each->ranks->len; i++)
            fits = !ha_has_no_room(into, each->ranks->pdata[i]);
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
    /* A host that was swapped in or out has only the clock to go by, so it chooses once all attempts are there. */
    HA_RETURN_UNLESS_TIED(HA_ORDER(((ha_rank *)right->ranks->pdata[0])->host_was_reused,
                                   ((ha_rank *)left->ranks->pdata[0])->host_was_reused));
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
    g_autoptr(GArray) gatherings = HA_ARRAY(ha_gathering);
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
        ha_gathering *into = each->founded ? NULL : nearest_with_room(gatherings, each);
        if (!into) {
            ha_gathering fresh = ha_gathering_new(ha_attempt_new(), each->time);
            g_ptr_array_add(job->attempts, fresh.attempt);
            g_array_append_val(gatherings, fresh);
            into = HA_AT(ha_gathering, gatherings, gatherings->len - 1);
        }
        ha_gathering_add(into, each->ranks, each->time, !all_founded);
        g_ptr_array_unref(each->ranks);
    }
    HA_EACH (ha_gathering, each, gatherings)
        ha_gathering_clear(each);
    for (guint i = 0; job->attempts->len > 1 && i < ranks->len; i++)
        doubt_earlier_files(ranks->pdata[i]);
    ha_order_attempts(job);
}
