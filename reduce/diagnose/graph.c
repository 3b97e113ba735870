/* The wait-for graph. A rank in a collective points at a meeting, and the meeting at the members that are not in it,
 * so edges stay linear in the number of ranks. A rank in a transfer or a link points at its peer. */
#include "case.h"

enum { MISSING_RESOLVED = 64 };

static void link_nodes(ha_case *self, int from, int to)
{
    g_array_append_vals(self->edges, &(ha_edge){from, to}, 1);
}

static void add_edge(ha_case *self, const ha_wait *wait, int from, ha_rank *target)
{
    ha_standing *standing = ha_standing_of(self, target);
    if (!standing->awaited_by || wait->began < standing->awaited_by->began)
        standing->awaited_by = wait;
    /* Ranks without logs are not nodes: they wait for nobody that we know of. */
    if (target->collected)
        link_nodes(self, from, target->index);
}

static const ha_wait *earliest_wait(const GPtrArray *waits)
{
    const ha_wait *earliest = NULL;
    for (guint i = 0; waits && i < waits->len; i++) {
        const ha_wait *wait = waits->pdata[i];
        earliest = !earliest || (uint64_t)wait->began < (uint64_t)earliest->began ? wait : earliest;
    }
    return earliest;
}

/* A rank that began to wait only after another had given up on it was not waiting during the stall. */
static void check_arrival(ha_case *self, const ha_wait *waiter, const ha_rank *rank)
{
    ha_standing *standing = ha_standing_of(self, rank);
    const ha_wait *own = earliest_wait(standing->waits);
    const ha_event *reports = ha_first_event(rank, HA_EV_WAITING);
    if (!own || waiter->began == HA_NONE || own->kind == HA_IN_INIT)
        return;
    /* A failure that is not known to be a timeout may still have been one. */
    int64_t began = own->began == own->ended && own->kind == HA_IN_LINK ? own->began - own->timeout : own->began;
    if (began <= waiter->began + waiter->timeout)
        return;
    if (!reports || ha_job_time(self, rank, reports->since) > waiter->began + waiter->timeout ||
        ha_job_time(self, rank, reports->time) < waiter->began + HA_MINUTE)
        standing->arrival = own;
}

static void find_late_arrivals(ha_case *self)
{
    g_autoptr(GHashTable) first_in_comm = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_wait, wait, self->waits) {
        const ha_wait *known = g_hash_table_lookup(first_in_comm, wait->comm);
        if (wait->peer)
            check_arrival(self, wait, wait->peer);
        else if (wait->kind == HA_IN_COLLECTIVE && (!known || wait->began < known->began))
            g_hash_table_insert(first_in_comm, wait->comm, wait);
    }
    HA_FOR (ha_comm, comm, self->attempt->comms) {
        const ha_wait *first = g_hash_table_lookup(first_in_comm, comm);
        for (guint i = 0; first && i < comm->members->len; i++)
            check_arrival(self, first, ((ha_member *)comm->members->pdata[i])->who);
    }
}

static int add_meeting(ha_case *self, ha_comm *comm)
{
    g_array_append_vals(self->meetings, &(ha_meeting){.comm = comm, .waits = g_ptr_array_new()}, 1);
    return self->rank_nodes + (int)self->meetings->len - 1;
}

static void attend(ha_case *self, int node, ha_wait *wait)
{
    wait->node = node;
    g_ptr_array_add(ha_meeting_at(self, node)->waits, wait);
    link_nodes(self, wait->who->index, node);
}

static void await(ha_case *self, int node, ha_rank *rank, ha_rank **last)
{
    ha_meeting *meeting = ha_meeting_at(self, node);
    meeting->absent += rank && rank->collected;
    meeting->missing += !rank || !rank->collected;
    if (rank)
        add_edge(self, meeting->first, node, *last = rank);
}

static void await_members_without_lines(ha_case *self, int node, ha_rank **last)
{
    const ha_comm *comm = ha_meeting_at(self, node)->comm;
    int64_t left = comm->size - comm->members->len;
    bool ranks_known = ((ha_member *)comm->members->pdata[comm->members->len - 1])->log.rank != HA_NONE;
    if (left > MISSING_RESOLVED || !ranks_known) {
        ha_meeting_at(self, node)->missing += MAX(left, 0);
        return;
    }
    for (int64_t rank = 0; left > 0 && rank < comm->size; rank++) {
        if (!ha_member_at(comm, rank)) {
            await(self, node, ha_rank_in_comm(self->job, self->attempt, comm, rank), last);
            left--;
        }
    }
}

static int by_index(const void *a, const void *b)
{
    return HA_ORDER((*(ha_wait *const *)a)->index, (*(ha_wait *const *)b)->index);
}

/* Members at a lower index are behind; those at a higher one wait for them through their meeting. */
static void add_collective(ha_case *self, ha_comm *comm, GPtrArray *waits)
{
    const ha_wait *first = waits->pdata[0];
    bool comparable = true;
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_wait, wait, waits) {
        comparable &= wait->index != HA_NONE && wait->counter == first->counter;
        g_hash_table_add(present, wait->who);
    }
    if (comparable)
        g_ptr_array_sort(waits, by_index);
    int lowest = add_meeting(self, comm), node = lowest;
    for (guint i = 0; i < waits->len; i++) {
        if (comparable && i && by_index(&waits->pdata[i - 1], &waits->pdata[i])) {
            ha_meeting_at(self, node)->has_successor = true;
            node = add_meeting(self, comm);
            link_nodes(self, node, node - 1);
        }
        attend(self, node, waits->pdata[i]);
    }
    ha_meeting_at(self, lowest)->first = earliest_wait(ha_meeting_at(self, lowest)->waits);
    ha_rank *last = NULL;
    HA_FOR (ha_member, member, comm->members)
        if (!g_hash_table_contains(present, member->who))
            await(self, lowest, member->who, &last);
    await_members_without_lines(self, lowest, &last);
    if (last && ha_meeting_at(self, lowest)->absent + ha_meeting_at(self, lowest)->missing == 1)
        ha_standing_of(self, last)->awaited_alone = true;
}

/* An init waits for the ranks that never called it. Those that called it and did not arrive are init.c's concern. */
static void add_init(ha_case *self, ha_comm *comm, GPtrArray *waits)
{
    int node = add_meeting(self, comm);
    HA_FOR (ha_wait, wait, waits)
        attend(self, node, wait);
    ha_meeting_at(self, node)->first = earliest_wait(waits);
    ha_rank *last = NULL;
    await_members_without_lines(self, node, &last);
}

static void add_meetings(ha_case *self, ha_wait_kind kind)
{
    g_autoptr(GHashTable) by_comm = ha_lists_new();
    HA_FOR (ha_wait, wait, self->waits)
        if (wait->kind == kind && wait->comm && !wait->comm->ambiguous && ha_is_waiting(self, wait->who))
            g_ptr_array_add(ha_list_at(by_comm, wait->comm), wait);
    HA_FOR (ha_comm, comm, self->attempt->comms) {
        GPtrArray *waits = g_hash_table_lookup(by_comm, comm);
        if (waits)
            (kind == HA_IN_INIT ? add_init : add_collective)(self, comm, waits);
    }
}

void ha_build_graph(ha_case *self)
{
    self->rank_nodes = (int)self->attempt->collected;
    find_late_arrivals(self);
    add_meetings(self, HA_IN_COLLECTIVE);
    add_meetings(self, HA_IN_INIT);
    HA_FOR (ha_wait, wait, self->waits) {
        if (wait->peer && ha_is_waiting(self, wait->who)) {
            add_edge(self, wait, wait->who->index, wait->peer);
            ha_standing_of(self, wait->peer)->awaited_alone = true;
        }
    }
    int nodes = self->rank_nodes + (int)self->meetings->len;
    self->forward = ha_adjacency_of(self->edges, nodes, false);
    self->backward = ha_adjacency_of(self->edges, nodes, true);
}
