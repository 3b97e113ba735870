/* Where each rank ran, and which rank an address or a missing member is. */
#include "job.h"

enum { NEIGHBOURS = 16 };

/* After rotation a quiet process no longer says where it is, but the others in its folder do. Returns whether the
 * folder is one host's. */
static bool complete_from_neighbours(const GPtrArray *neighbours)
{
    const char *server = NULL;
    bool shares_ids = false, same_ids = false, renumbered = false;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, neighbours) {
        const ha_log_process *log = &rank->log;
        if (ha_text_clash(server, log->server) || neighbours->len > 2 * NEIGHBOURS)
            return false;
        ha_fill_text(&server, log->server);
        shares_ids |= log->pid != HA_NONE && !g_hash_table_add(taken, ha_key(NULL, log->pid, 0));
        shares_ids |=
            log->logic_device > 0 && rank->members->len && !g_hash_table_add(taken, ha_key(NULL, log->logic_device, 1));
        renumbered |= ha_clash(log->device, log->logic_device);
        same_ids |= log->device != HA_NONE && log->device == log->logic_device;
    }
    for (guint i = 0; !shares_ids && i < neighbours->len; i++) {
        ha_log_process *log = &((ha_rank *)neighbours->pdata[i])->log;
        ha_fill_text(&log->server, log->console ? NULL : server);
        ha_fill(&log->device, same_ids && !renumbered ? log->logic_device : HA_NONE);
    }
    return !shares_ids;
}

/* A rank whose physical id is unknown is filed under its server alone, unless it is not the only one there. */
static void file_under_address(ha_attempt *attempt, ha_rank *rank)
{
    if (rank->log.device_ip)
        g_hash_table_insert(attempt->by_address, ha_key(rank->log.device_ip, 0, HA_BY_DEVICE_IP), rank);
    if (!rank->log.server)
        return;
    void *address = ha_key(rank->log.server, rank->log.device, 0), *rival;
    bool taken = g_hash_table_lookup_extended(attempt->by_address, address, NULL, &rival);
    if (rank->log.device == HA_NONE && rank->members->len) {
        g_hash_table_insert(attempt->by_address, address, taken ? NULL : rank);
        g_hash_table_insert(attempt->by_address, ha_key(rank->log.server, rank->log.logic_device, HA_BY_LOGIC_DEVICE),
                            rank);
    } else if (rank->log.device != HA_NONE && (!taken || rank->members->len)) {
        if (taken && ((ha_rank *)rival)->members->len)
            rank->has_twin = ((ha_rank *)rival)->has_twin = true;
        attempt->addresses += g_hash_table_insert(attempt->by_address, address, rank);
    }
    if (ha_clash(rank->log.device, rank->log.logic_device))
        attempt->renumbered = true;
}

void ha_find_addresses(ha_attempt *attempt)
{
    g_autoptr(GHashTable) by_node = ha_lists_new();
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) single_hosts = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, attempt->ranks)
        g_ptr_array_add(ha_list_at(by_node, ha_key(rank->log.node, 0, 0)), rank);
    HA_FOR (ha_rank, rank, attempt->ranks) {
        GPtrArray *neighbours = ha_list_at(by_node, ha_key(rank->log.node, 0, 0));
        if (neighbours->pdata[0] == rank && complete_from_neighbours(neighbours))
            g_hash_table_add(single_hosts, neighbours);
        /* In a folder of several hosts, a process that does not name its own shares no known clock. */
        const char *host = rank->log.server                                  ? rank->log.server
                           : g_hash_table_contains(single_hosts, neighbours) ? rank->log.node
                                                                             : NULL;
        void *number;
        if (!host || !g_hash_table_lookup_extended(hosts, host, NULL, &number))
            number = GINT_TO_POINTER(attempt->hosts++);
        if (host)
            g_hash_table_insert(hosts, (void *)host, number);
        rank->host = GPOINTER_TO_INT(number);
        file_under_address(attempt, rank);
    }
}

static ha_rank *absent_rank(ha_job *job, ha_attempt *attempt, void *key)
{
    ha_rank *rank = g_hash_table_lookup(attempt->absent, key);
    if (!rank) {
        ha_log_process blank = ha_blank_process();
        g_hash_table_insert(attempt->absent, key, rank = ha_rank_new(job, &blank));
        rank->attempt = attempt;
        rank->host = HA_NONE;
        rank->index = (int)attempt->ranks->len;
        g_ptr_array_add(attempt->ranks, rank);
    }
    return rank;
}

static const ha_rank *world_rank(const ha_attempt *attempt, int64_t number)
{
    const ha_member *member = attempt->world ? ha_member_at(attempt->world, number) : NULL;
    return member ? member->who : NULL;
}

/* Ranks on a host follow its devices, so a missing one stands between its neighbours. */
static void place_between_neighbours(const ha_attempt *attempt, ha_rank *rank)
{
    const ha_rank *before = world_rank(attempt, rank->rank - 1), *after = world_rank(attempt, rank->rank + 1);
    if (before && after && before->log.server && before->host == after->host && before->log.device != HA_NONE &&
        after->log.device == before->log.device + 2) {
        rank->log.server = before->log.server;
        rank->log.device = before->log.device + 1;
    }
}

static ha_rank *absent_world_rank(ha_job *job, ha_attempt *attempt, int64_t number)
{
    ha_rank *rank = absent_rank(job, attempt, ha_key(NULL, number, 0));
    if (rank->rank == HA_NONE) {
        rank->rank = number;
        place_between_neighbours(attempt, rank);
    }
    return rank;
}

/* The first world rank that has no member, if it is the only one. */
static int64_t sole_missing_rank(const ha_comm *world)
{
    if (!world || world->size != world->members->len + 1)
        return HA_NONE;
    int64_t low = 0, high = world->members->len;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (((ha_member *)world->members->pdata[middle])->log.rank == middle)
            low = middle + 1;
        else
            high = middle;
    }
    return ((ha_member *)world->members->pdata[world->members->len - 1])->log.rank == HA_NONE ? HA_NONE : low;
}

static int64_t world_rank_at(const ha_attempt *attempt, const char *server, int64_t device)
{
    for (int64_t step = -1; step <= 1; step += 2) {
        const ha_rank *neighbour = g_hash_table_lookup(attempt->by_address, ha_key(server, device + step, 0));
        int64_t number = neighbour && neighbour->rank != HA_NONE ? neighbour->rank - step : HA_NONE;
        if (number >= 0 && attempt->world && number < attempt->world->size && !world_rank(attempt, number))
            return number;
    }
    /* While some rank with logs has no known address, this one may be its. */
    return attempt->world && attempt->addresses >= attempt->world->members->len ? sole_missing_rank(attempt->world)
                                                                                : HA_NONE;
}

/* The rank with logs that must be at an address which none gives as its own. */
static ha_rank *unaddressed_rank(ha_attempt *attempt, const char *server, int64_t device)
{
    ha_rank *rank = g_hash_table_lookup(attempt->by_address, ha_key(server, HA_NONE, 0));
    if ((!rank || attempt->not_collected > 0) && !attempt->renumbered)
        rank = g_hash_table_lookup(attempt->by_address, ha_key(server, device, HA_BY_LOGIC_DEVICE));
    if (!rank || rank->log.device != HA_NONE)
        return NULL;
    rank->log.device = device;
    g_hash_table_insert(attempt->by_address, ha_key(server, device, 0), rank);
    return rank;
}

ha_rank *ha_rank_at_address(ha_job *job, ha_attempt *attempt, const char *server, int64_t device)
{
    if (!server || device == HA_NONE)
        return NULL;
    void *address = ha_key(server, device, 0);
    ha_rank *rank = g_hash_table_lookup(attempt->by_address, address);
    rank = rank ? rank : unaddressed_rank(attempt, server, device);
    bool all_known = attempt->world && attempt->world->size == attempt->world->members->len;
    if (rank || (all_known && attempt->addresses >= attempt->world->size))
        return rank;
    /* It may be any of that host's ranks whose physical id is unknown. */
    if (g_hash_table_lookup_extended(attempt->by_address, ha_key(server, HA_NONE, 0), NULL, (void **)&rank) && !rank)
        return NULL;
    int64_t number = world_rank_at(attempt, server, device);
    rank = number == HA_NONE ? NULL : absent_world_rank(job, attempt, number);
    if (!rank || ha_text_clash(rank->log.server, server) || ha_clash(rank->log.device, device))
        rank = absent_rank(job, attempt, address);
    rank->log.server = server;
    rank->log.device = device;
    g_hash_table_insert(attempt->by_address, address, rank);
    return rank;
}

/* Groups are regular, so a missing member's world rank continues those of the others. */
static int64_t world_rank_of_missing(const ha_comm *comm, int64_t comm_rank)
{
    if (comm->members->len < 2)
        return HA_NONE;
    const ha_member *first = comm->members->pdata[0], *last = comm->members->pdata[comm->members->len - 1];
    int64_t steps = last->log.rank - first->log.rank,
            stride = steps > 0 ? (last->who->rank - first->who->rank) / steps : 0;
    for (guint i = 0; i < MIN(comm->members->len, NEIGHBOURS); i++) {
        const ha_member *member = comm->members->pdata[i];
        if (!stride || member->who->rank == HA_NONE ||
            member->who->rank != first->who->rank + (member->log.rank - first->log.rank) * stride)
            return HA_NONE;
    }
    return MAX(HA_NONE, first->who->rank + (comm_rank - first->log.rank) * stride);
}

ha_rank *ha_rank_in_comm(ha_job *job, ha_attempt *attempt, const ha_comm *comm, int64_t comm_rank)
{
    if (!comm || comm->ambiguous || comm_rank < 0 || (comm->size != HA_NONE && comm_rank >= comm->size))
        return NULL;
    const ha_member *member = ha_member_at(comm, comm_rank);
    if (member || !attempt->world)
        return member ? member->who : NULL;
    int64_t number = comm == attempt->world ? comm_rank : world_rank_of_missing(comm, comm_rank);
    ha_rank *guess = (ha_rank *)world_rank(attempt, number);
    if (guess)
        return ha_member_of(guess, comm) ? NULL : guess;
    /* Those who met the others there have said so, unless their logs are missing. */
    if (number == HA_NONE && ((ha_member *)comm->members->pdata[0])->log.joined != HA_NONE)
        number = sole_missing_rank(attempt->world);
    bool may_be_absent =
        attempt->not_collected > 0 || ((ha_member *)attempt->world->members->pdata[0])->log.time != HA_NONE;
    return number != HA_NONE && number < attempt->world->size && may_be_absent ? absent_world_rank(job, attempt, number)
                                                                               : NULL;
}
