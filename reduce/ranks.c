/* Makes one rank of each process, though its logs were collected twice or its errors also went to a console. */
#include "job.h"

static ha_rank *rank_of(const ha_job *job, uint64_t id)
{
    return g_hash_table_lookup(job->by_id, GSIZE_TO_POINTER(id));
}

static int in_report_order(const void *a, const void *b)
{
    const ha_log_process *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->console, right->console));
    HA_RETURN_UNLESS_TIED(left->node == right->node ? 0 : strverscmp(left->node, right->node));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->pid, right->pid));
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->first_time, right->first_time));
    return HA_ORDER(left->id, right->id);
}

/* A process's rows are consecutive, and their first cell is its id. Adds each to its rank's list at `offset`. */
static void hand_out_rows(const ha_job *job, GArray *table, size_t offset)
{
    size_t size = g_array_get_element_size(table);
    for (guint first = 0, count; first < table->len; first += count) {
        char *rows = table->data + first * size;
        for (count = 1; first + count < table->len && memcmp(rows, rows + count * size, sizeof(ha_HASH)) == 0;)
            count++;
        GPtrArray *list = G_STRUCT_MEMBER(GPtrArray *, rank_of(job, *(ha_HASH *)(void *)rows), offset);
        g_ptr_array_set_size(list, (gint)(list->len + count));
        for (guint i = 0; i < count; i++)
            list->pdata[list->len - count + i] = rows + i * size;
    }
}

static void attach_rows(ha_job *job)
{
    ha_summary *summary = job->summary;
    g_array_sort(summary->processes, in_report_order);
    HA_EACH (ha_log_process, process, summary->processes) {
        ha_rank *rank = ha_rank_new(job, process);
        rank->collected = true;
        g_hash_table_insert(job->by_id, GSIZE_TO_POINTER(process->id), rank);
    }
    HA_EACH (ha_alias, alias, summary->aliases)
        g_hash_table_insert(job->by_id, GSIZE_TO_POINTER(alias->alias), rank_of(job, alias->process));
    job->members = g_array_sized_new(FALSE, FALSE, sizeof(ha_member), summary->memberships->len);
    HA_EACH (ha_membership, membership, summary->memberships)
        g_array_append_vals(job->members, &(ha_member){*membership, .who = rank_of(job, membership->process)}, 1);
    hand_out_rows(job, job->members, offsetof(ha_rank, members));
    hand_out_rows(job, summary->events, offsetof(ha_rank, events));
    hand_out_rows(job, summary->settings, offsetof(ha_rank, settings));
    hand_out_rows(job, summary->counts, offsetof(ha_rank, counts));
    HA_EACH (ha_channel, channel, summary->channels) {
        ha_member *member = rank_of(job, channel->process)->members->pdata[channel->membership];
        member->channels = member->channels ? member->channels : g_ptr_array_new();
        g_ptr_array_add(member->channels, channel);
    }
    HA_EACH (ha_event, event, summary->events)
        event->time = event->time ? event->time : HA_NONE; /* a console record with no time */
}

bool ha_is_orphan(const ha_rank *rank)
{
    HA_FOR (ha_member, member, rank->members)
        if (member->log.time != HA_NONE || member->channels)
            return false;
    HA_FOR (ha_event, event, rank->events)
        if (event->kind == HA_EV_WAITING)
            return false;
    return rank->log.started == HA_NONE;
}

static int64_t adopt_membership(ha_rank *owner, ha_member *member)
{
    for (guint i = owner->members->len; i--;) {
        ha_member *known = owner->members->pdata[i];
        if (ha_same(known->log.name, member->log.name)) {
            ha_fill(&known->log.rank, member->log.rank);
            ha_fill(&known->log.size, member->log.size);
            return i;
        }
    }
    member->who = owner;
    g_ptr_array_add(owner->members, member);
    return owner->members->len - 1;
}

static void adopt(ha_rank *owner, ha_rank *orphan)
{
    ha_process_absorb(&owner->log, &orphan->log);
    HA_FOR (ha_event, event, orphan->events) {
        /* The console repeats errors that a recovery has since made history. */
        if (event->time != HA_NONE && event->time <= owner->log.recovered)
            continue;
        if (event->membership != HA_NONE)
            event->membership = adopt_membership(owner, orphan->members->pdata[event->membership]);
        g_ptr_array_add(owner->events, event);
    }
    g_ptr_array_extend(owner->settings, orphan->settings, NULL, NULL);
    /* A console repeats what the plog has counted, but for the application's own lines. */
    HA_FOR (ha_log_count, count, orphan->counts)
        if (!orphan->log.console || owner->log.console || g_str_has_prefix(count->name, HA_SITE_COUNT_PREFIX))
            g_ptr_array_add(owner->counts, count);
}

/* "worker-3" for worker-3/, worker-3/train.log and worker-3.log alike. */
static void *host_key(const ha_rank *rank, bool by_folder)
{
    g_autofree char *path = by_folder ? g_path_get_dirname(rank->log.node) : g_strdup(rank->log.node);
    g_autofree char *name = g_path_get_basename(g_strdelimit(path, "!", '/'));
    if (name[0] != '.' && !g_ascii_isdigit(name[0]))
        name[strcspn(name, ".")] = '\0';
    return ha_key(name, rank->log.pid, -2);
}

/* The ways by which an orphan may find its process, the surest first. */
static GPtrArray *keys_of(const ha_rank *rank, bool with_pid)
{
    GPtrArray *keys = g_ptr_array_new();
    int64_t pid = with_pid ? rank->log.pid : HA_NONE, job_rank = rank->log.job_rank;
    HA_FOR (ha_member, member, rank->members)
        if (member->log.rank != HA_NONE)
            g_ptr_array_add(keys, ha_key(member->log.name, member->log.rank, pid));
    /* After rotation, the widest communicator that is left need not be the job's. */
    const ha_member *widest = ha_is_orphan(rank) ? NULL : ha_widest_member(rank);
    widest = widest && (widest->log.time != HA_NONE || ha_is_world_name(widest->log.name)) ? widest : NULL;
    ha_fill(&job_rank, widest ? widest->log.rank : HA_NONE);
    if (job_rank != HA_NONE)
        g_ptr_array_add(keys, ha_key(NULL, job_rank, pid));
    if (pid != HA_NONE) {
        g_ptr_array_add(keys, host_key(rank, false));
        if (rank->log.console)
            g_ptr_array_add(keys, host_key(rank, true));
        g_ptr_array_add(keys, ha_key(NULL, -2, pid));
    }
    return keys;
}

static void index_rank(GHashTable *index, ha_rank *rank)
{
    for (int with_pid = 0; with_pid <= (rank->log.pid != HA_NONE); with_pid++) {
        g_autoptr(GPtrArray) keys = keys_of(rank, with_pid);
        for (guint i = 0; i < keys->len; i++) {
            GPtrArray *list = ha_list_at(index, keys->pdata[i]);
            if (!list->len || list->pdata[list->len - 1] != rank)
                g_ptr_array_add(list, rank);
        }
    }
}

/* Ranks are in report order, so a restart with the same pid comes next. */
static void link_restarts(const GPtrArray *ranks)
{
    for (guint i = 1; i < ranks->len; i++) {
        ha_log_process *before = &((ha_rank *)ranks->pdata[i - 1])->log, *after = &((ha_rank *)ranks->pdata[i])->log;
        if (before->pid == after->pid && ha_same(before->node, after->node) && before->last_time < after->first_time &&
            !ha_text_clash(before->server, after->server) && !ha_is_orphan(ranks->pdata[i]))
            ((ha_rank *)ranks->pdata[i - 1])->restart = after;
    }
}

static bool may_own(const ha_rank *owner, const ha_rank *orphan)
{
    if (owner->restart && owner->restart->first_time <= orphan->log.first_time)
        return false;
    HA_FOR (ha_member, theirs, orphan->members)
        HA_FOR (ha_member, ours, owner->members)
            if (ha_same(ours->log.name, theirs->log.name) && ha_clash(ours->log.rank, theirs->log.rank))
                return false;
    /* Plogs under different roots are different processes, unless run/ and debug/ were packed apart. */
    if (!orphan->log.console && !owner->log.console &&
        (!orphan->members->len || ha_is_orphan(owner) || ha_same(owner->log.node, orphan->log.node)))
        return false;
    return !ha_clash(owner->log.job_rank, orphan->log.job_rank) &&
           !ha_text_clash(owner->log.server, orphan->log.server) &&
           (orphan->log.last_time <= 0 || owner->log.first_time <= orphan->log.last_time);
}

/* The latest of the candidates, unless two of them ran at once. */
static ha_rank *sole_owner(const GPtrArray *candidates, const ha_rank *orphan)
{
    enum { HOPELESS = 256 };
    ha_rank *latest = NULL;
    if (candidates->len > HOPELESS)
        return NULL;
    HA_FOR (ha_rank, rank, candidates)
        if (may_own(rank, orphan) && (!latest || rank->log.first_time > latest->log.first_time))
            latest = rank;
    HA_FOR (ha_rank, rank, candidates)
        if (latest && rank != latest && may_own(rank, orphan) &&
            (rank->log.last_time >= latest->log.first_time || !ha_same(rank->log.node, latest->log.node)) &&
            orphan->log.pid != HA_NONE)
            return NULL;
    return latest;
}

static ha_rank *owner_of(GHashTable *index, const ha_rank *orphan)
{
    g_autoptr(GPtrArray) keys = keys_of(orphan, true);
    for (guint i = 0; i < keys->len; i++) {
        const GPtrArray *candidates = g_hash_table_lookup(index, keys->pdata[i]);
        ha_rank *owner = candidates ? sole_owner(candidates, orphan) : NULL;
        if (owner)
            return owner;
    }
    return NULL;
}

/* Equal for two copies of one process's logs. */
static void *copy_key(const ha_rank *rank)
{
    int64_t signature = rank->log.pid;
    HA_FOR (ha_member, member, rank->members)
        signature += (int64_t)(GPOINTER_TO_SIZE(ha_key(member->log.name, member->log.rank, member->log.time)) >> 24);
    return ha_key(rank->log.server, rank->log.first_time, signature);
}

static void drop_copies(const ha_job *job, GHashTable *replaced)
{
    g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, job->ranks) {
        if (!rank->members->len || rank->log.first_time <= 0)
            continue;
        ha_rank *twin = g_hash_table_lookup(originals, copy_key(rank));
        bool better = twin && (rank->log.last_time > twin->log.last_time || rank->log.partial < twin->log.partial);
        if (twin)
            g_hash_table_insert(replaced, better ? twin : rank, better ? rank : twin);
        if (!twin || better)
            g_hash_table_insert(originals, copy_key(rank), rank);
    }
}

static void adopt_orphans(const ha_job *job, GHashTable *replaced)
{
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    HA_FOR (ha_rank, rank, job->ranks)
        if (ha_is_orphan(rank) && (rank->events->len || rank->counts->len || rank->log.console) &&
            !g_hash_table_contains(replaced, rank))
            g_ptr_array_add(orphans, rank);
    g_autoptr(GHashTable) index = ha_lists_new();
    HA_FOR (ha_rank, rank, job->ranks)
        if (orphans->len && !ha_is_orphan(rank) && !g_hash_table_contains(replaced, rank))
            index_rank(index, rank);
    /* Those with a pid go first, so that records without one can find them. */
    for (int with_pid = 1; with_pid >= 0; with_pid--) {
        HA_FOR (ha_rank, orphan, orphans) {
            if ((orphan->log.pid != HA_NONE) != with_pid)
                continue;
            ha_rank *owner = owner_of(index, orphan);
            if (owner) {
                adopt(owner, orphan);
                g_hash_table_insert(replaced, orphan, owner);
            } else {
                index_rank(index, orphan);
            }
        }
    }
}

void ha_gather_ranks(ha_job *job)
{
    attach_rows(job);
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    drop_copies(job, replaced);
    link_restarts(job->ranks);
    adopt_orphans(job, replaced);

    GHashTableIter ids;
    void *rank, *successor;
    for (g_hash_table_iter_init(&ids, job->by_id); g_hash_table_iter_next(&ids, NULL, &rank);)
        while ((successor = g_hash_table_lookup(replaced, rank)))
            g_hash_table_iter_replace(&ids, rank = successor);
    HA_FOR (ha_rank, each, job->ranks)
        each->collected = !g_hash_table_contains(replaced, each);
}
