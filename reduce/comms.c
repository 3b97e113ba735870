/* Groups an attempt's memberships into communicators. A name is no key: it repeats after a re-init, and between
 * disjoint groups. */
#include "job.h"

static ha_comm *add_comm(ha_attempt *attempt, const ha_member *like)
{
    ha_comm *comm = g_new(ha_comm, 1);
    *comm = (ha_comm){like->log.name, like->log.root_id, HA_NONE, .members = g_ptr_array_new()};
    g_ptr_array_add(attempt->comms, comm);
    return comm;
}

static void join(ha_comm *comm, ha_member *member)
{
    member->comm = comm;
    comm->size = MAX(comm->size, member->log.size);
    g_ptr_array_add(comm->members, member);
}

/* What a member may know of its communicator besides the root id: the root's address, and how many later
 * communicators of the process have the same name. Counting from the last is safe from rotation. */
typedef struct {
    ha_member *member;
    void *by_address, *by_name;
} claim;

static GArray *claims_of(const ha_attempt *attempt)
{
    GArray *claims = HA_ARRAY(claim);
    g_autoptr(GHashTable) later = g_hash_table_new(g_str_hash, g_str_equal);
    HA_FOR (ha_rank, rank, attempt->ranks) {
        guint first = claims->len;
        g_array_set_size(claims, first + rank->members->len);
        for (guint i = rank->members->len; i--;) {
            ha_member *member = rank->members->pdata[i];
            int count = GPOINTER_TO_INT(g_hash_table_lookup(later, member->log.name));
            g_hash_table_insert(later, (void *)member->log.name, GINT_TO_POINTER(count + 1));
            void *by_name = ha_key(member->log.name, count, 0);
            void *by_address = ha_key(member->log.root_address, (int64_t)GPOINTER_TO_SIZE(by_name), 1);
            *HA_AT(claim, claims, first + i) = (claim){member, member->log.root_address ? by_address : NULL, by_name};
        }
        g_hash_table_remove_all(later);
    }
    return claims;
}

/* Notes that `key` leads to `comm`, or to nowhere once it has led to two. */
static void note_way(GHashTable *ways, void *key, ha_comm *comm)
{
    void *known;
    if (key)
        g_hash_table_insert(ways, key,
                            !g_hash_table_lookup_extended(ways, key, NULL, &known) || known == comm ? comm : NULL);
}

/* Those who know most go first, and the others follow them where only one communicator fits. */
static void group_members(ha_attempt *attempt)
{
    g_autoptr(GArray) claims = claims_of(attempt);
    g_autoptr(GHashTable) ways = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) founded = g_hash_table_new(NULL, NULL);
    for (int knowledge = 2; knowledge >= 0; knowledge--) {
        HA_EACH (claim, each, claims) {
            const char *id = each->member->log.root_id;
            if (knowledge != (id ? 2 : each->by_address != NULL))
                continue;
            void *key = id ? ha_key(id, 0, 2) : each->by_address ? each->by_address : each->by_name;
            ha_comm *comm = g_hash_table_lookup(founded, key);
            comm = comm || id ? comm : g_hash_table_lookup(ways, key);
            if (!comm) {
                g_hash_table_insert(founded, key, comm = add_comm(attempt, each->member));
                comm->ambiguous = !id && g_hash_table_contains(ways, key);
            }
            join(comm, each->member);
            note_way(ways, each->by_address, comm);
            note_way(ways, each->by_name, comm);
        }
    }
}

static int by_rank(const void *a, const void *b)
{
    return HA_ORDER((uint64_t)(*(ha_member *const *)a)->log.rank, (uint64_t)(*(ha_member *const *)b)->log.rank);
}

static int64_t rank_at(const GPtrArray *members, guint index)
{
    return ((ha_member *)members->pdata[index])->log.rank;
}

static bool repeats_ranks(const ha_comm *comm)
{
    for (guint i = 1; i < comm->members->len; i++)
        if (rank_at(comm->members, i) != HA_NONE && rank_at(comm->members, i) == rank_at(comm->members, i - 1))
            return true;
    return comm->size != HA_NONE && comm->members->len > comm->size;
}

/* Groups of neighbouring devices on one host, as tensor parallelism makes, can be told apart by where they are. */
static bool split_by_host(ha_attempt *attempt, ha_comm *comm)
{
    g_autoptr(GHashTable) by_place = ha_lists_new();
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    int64_t size = MAX(comm->size, rank_at(comm->members, comm->members->len - 1) + 1);
    HA_FOR (ha_member, member, comm->members) {
        GPtrArray *part =
            ha_list_at(by_place, ha_key(NULL, member->who->host, member->who->log.logic_device - member->log.rank));
        if (member->log.rank != part->len || member->who->log.logic_device == HA_NONE)
            return false;
        if (!part->len)
            g_ptr_array_add(parts, part);
        g_ptr_array_add(part, member);
    }
    if (parts->len * size != comm->members->len)
        return false;
    g_ptr_array_set_size(comm->members, 0);
    HA_FOR (GPtrArray, part, parts) {
        ha_comm *own = comm->members->len ? add_comm(attempt, part->pdata[0]) : comm;
        own->ambiguous = false;
        HA_FOR (ha_member, member, part)
            join(own, member);
    }
    return true;
}

/* With every member present and one rank unknown, that one is the rank left over. */
static void fill_last_rank(ha_comm *comm)
{
    guint count = comm->members->len, unused = 0;
    if (comm->size != count || rank_at(comm->members, count - 1) != HA_NONE ||
        (count > 1 && rank_at(comm->members, count - 2) == HA_NONE))
        return;
    while (rank_at(comm->members, unused) == unused)
        unused++;
    ((ha_member *)comm->members->pdata[count - 1])->log.rank = unused;
    g_ptr_array_sort(comm->members, by_rank);
}

static void settle_ranks(ha_attempt *attempt)
{
    bool names_repeat = false;
    for (guint i = 0, count = attempt->comms->len; i < count; i++) {
        ha_comm *comm = attempt->comms->pdata[i];
        g_ptr_array_sort(comm->members, by_rank);
        if (!comm->ambiguous && !repeats_ranks(comm))
            continue;
        names_repeat = true;
        comm->ambiguous = !split_by_host(attempt, comm);
    }
    HA_FOR (ha_comm, comm, attempt->comms) {
        fill_last_rank(comm);
        comm->ambiguous |= names_repeat && !comm->root_id && !ha_is_root_id(comm->name) &&
                           rank_at(comm->members, comm->members->len - 1) == HA_NONE;
    }
}

static int64_t width_of(const ha_comm *comm)
{
    return comm->ambiguous
               ? 0
               : MAX(comm->size, MAX(comm->members->len, rank_at(comm->members, comm->members->len - 1) + 1));
}

static void find_world(ha_attempt *attempt)
{
    int64_t in_comms = 0, users = 0;
    bool all_heads = true;
    HA_FOR (ha_rank, rank, attempt->ranks) {
        in_comms += rank->members->len > 0 && !ha_is_orphan(rank);
        users += ha_uses_hccl(rank);
        all_heads &= rank->log.started != HA_NONE || !rank->members->len;
        rank->rank = rank->log.job_rank;
    }
    ha_comm *widest = NULL;
    HA_FOR (ha_comm, comm, attempt->comms) {
        int order = widest ? HA_ORDER(width_of(comm), width_of(widest)) : width_of(comm) > 0;
        widest = order > 0 || (widest && order == 0 && comm->members->len > widest->members->len) ? comm : widest;
        if (all_heads && !comm->ambiguous && ((ha_member *)comm->members->pdata[0])->log.joined != HA_NONE)
            attempt->not_collected = MAX(attempt->not_collected, comm->size - comm->members->len);
    }
    if (!widest)
        return;
    attempt->not_collected = MAX(attempt->not_collected, width_of(widest) - users);
    bool usual_name = ha_is_world_name(widest->name);
    /* Members of unknown rank may belong to several groups with one name. */
    bool counted_only = widest->size == HA_NONE || widest->size < width_of(widest);
    if (counted_only && !usual_name && !ha_is_root_id(widest->name) &&
        rank_at(widest->members, widest->members->len - 1) == HA_NONE)
        return;
    if (width_of(widest) < (in_comms ? in_comms : users) && !(usual_name && widest->size == HA_NONE))
        return;
    attempt->world = widest;
    HA_FOR (ha_member, member, widest->members)
        member->who->rank = member->log.rank != HA_NONE ? member->log.rank : member->who->rank;
}

void ha_find_comms(ha_attempt *attempt)
{
    group_members(attempt);
    settle_ranks(attempt);
    find_world(attempt);
}
