/* Ranks that wait for each other. */
#include "case.h"

enum { LONGEST_TESTED = 128 };

/* One strongly connected component, renumbered from 0. */
typedef struct {
    GArray *nodes; /* of int: the graph's number for each */
    GArray *edges;
    bool open; /* it also waits for something outside itself */
} knot;

static ha_rank *rank_at(const ha_case *self, const knot *tangle, int local)
{
    int node = *HA_AT(int, tangle->nodes, local);
    return node < self->rank_nodes ? self->attempt->ranks->pdata[node] : NULL;
}

/* A shortest cycle through node 0, of int. */
static GArray *find_cycle(const knot *tangle)
{
    int count = (int)tangle->nodes->len, queued = 1, last = 0;
    ha_adjacency graph = ha_adjacency_of(tangle->edges, count, false);
    g_autofree int *parents = g_new0(int, (size_t)count);
    g_autofree int *queue = g_new0(int, (size_t)count);
    for (int head = 0; head < queued && !last; head++) {
        for (int edge = graph.starts[queue[head]]; edge < graph.starts[queue[head] + 1]; edge++) {
            int target = graph.targets[edge];
            last = target == 0 ? queue[head] : last;
            if (target && !parents[target]) {
                parents[target] = queue[head] + 1;
                queue[queued++] = target;
            }
        }
    }
    GArray *cycle = HA_ARRAY(int);
    for (int node = last; node >= 0; node = parents[node] - 1)
        g_array_append_val(cycle, node);
    for (guint i = 0; i < cycle->len / 2; i++) {
        int *front = HA_AT(int, cycle, i), *back = HA_AT(int, cycle, cycle->len - 1 - i), held = *front;
        *front = *back;
        *back = held;
    }
    ha_adjacency_clear(&graph);
    return cycle;
}

static bool is_on_every_cycle(const knot *tangle, int node)
{
    g_autoptr(GArray) edges = HA_ARRAY(ha_edge);
    HA_EACH (ha_edge, edge, tangle->edges)
        if (edge->from != node)
            g_array_append_vals(edges, edge, 1);
    ha_adjacency rest = ha_adjacency_of(edges, (int)tangle->nodes->len, false);
    g_autofree int *components = ha_components(&rest);
    int count = 0;
    for (int i = 0; i < rest.nodes; i++)
        count = MAX(count, components[i]);
    ha_adjacency_clear(&rest);
    return count == rest.nodes;
}

/* The wait by which a rank of the cycle points at the next node. */
static ha_wait *wait_towards(ha_case *self, const ha_rank *rank, int next)
{
    HA_FOR (ha_wait, wait, ha_standing_of(self, rank)->waits)
        if (wait->node == next || (wait->peer && wait->peer->index == next))
            return wait;
    return NULL;
}

/* If one rank went astray, every cycle passes through it. Failing that, through the operator of those that did. */
static GPtrArray *find_keystones(const ha_case *self, const knot *tangle, const GArray *cycle)
{
    GPtrArray *ranks = g_ptr_array_new();
    const ha_meeting *smallest = NULL;
    for (guint i = 0; cycle->len <= LONGEST_TESTED && i < cycle->len; i++) {
        int local = *HA_AT(int, cycle, i);
        if (!is_on_every_cycle(tangle, local))
            continue;
        const ha_meeting *meeting =
            rank_at(self, tangle, local) ? NULL : ha_meeting_at(self, *HA_AT(int, tangle->nodes, local));
        if (!meeting)
            g_ptr_array_add(ranks, rank_at(self, tangle, local));
        else if (!smallest || meeting->waits->len < smallest->waits->len)
            smallest = meeting;
    }
    for (guint i = 0, none = !ranks->len; none && i < tangle->nodes->len; i++) {
        ha_rank *rank = rank_at(self, tangle, (int)i);
        if (rank && (!smallest || wait_towards((ha_case *)self, rank,
                                               self->rank_nodes + HA_INDEX(ha_meeting, self->meetings, smallest))))
            g_ptr_array_add(ranks, rank);
    }
    return ranks;
}

/* Members that set up links for different operators wait for each other. All the communicator's waiters vote. */
static ha_finding *vote_on_link_operators(ha_case *self, const GPtrArray *loop)
{
    HA_FOR (ha_wait, link, loop) {
        if (link->kind != HA_IN_LINK || !link->comm)
            continue;
        bool disagree = false;
        HA_FOR (ha_wait, other, loop)
            disagree |= other->comm == link->comm && ha_clash(other->op.kind, link->op.kind) &&
                        (ha_op_is_collective(other->op.kind) || ha_op_is_collective(link->op.kind));
        if (!disagree && loop->len <= LONGEST_TESTED)
            continue;
        g_autoptr(GPtrArray) voters = g_ptr_array_new();
        HA_FOR (ha_wait, wait, self->waits)
            if (wait->comm == link->comm && wait->op.kind != HA_NONE)
                g_ptr_array_add(voters, wait);
        return ha_vote_on_operators(self, voters, HA_LINK);
    }
    return NULL;
}

static ha_finding *blame_loop(ha_case *self, const GPtrArray *loop, const GPtrArray *keystones)
{
    const ha_wait *first = loop->pdata[0], *second = loop->pdata[loop->len - 1];
    bool one_link = loop->len == 2 && first->peer && second->peer && first->kind == second->kind &&
                    (first->comm == second->comm || !first->comm || !second->comm);
    bool unpaired = one_link && first->kind == HA_IN_TRANSFER && first->op.kind == second->op.kind &&
                    (first->op.kind == HA_OP_SEND || first->op.kind == HA_OP_RECV);
    /* Within one communicator there is no order of communicators to get wrong. */
    bool one_comm = !one_link && first->comm;
    bool has_collective = false, has_transfer = false;
    HA_FOR (ha_wait, wait, loop) {
        one_comm &= wait->comm == first->comm;
        has_collective |= wait->kind == HA_IN_COLLECTIVE;
        has_transfer |= wait->kind == HA_IN_TRANSFER;
    }
    bool crossed = one_comm && has_collective && has_transfer;
    ha_finding *finding = ha_add_finding(self, HA_FAULT,
                                         unpaired || crossed ? HA_OP_MISMATCH
                                         : one_link          ? HA_NETWORK
                                                             : HA_DEADLOCK,
                                         first->issued);
    finding->stage = ha_stage_of(first);
    finding->comm = first->comm;
    ha_suspect_all(self, finding, keystones);
    if (unpaired)
        ha_say(self, finding, "both issued %s towards each other, so neither call has a partner",
               ha_op_name(first->op.kind));
    else if (crossed)
        ha_say(self, finding, "left a Send or Recv on %s without a partner: its other end is in a collective",
               first->comm->name);
    else if (one_link)
        ha_say(self, finding, "timed out on each other at the two ends of one link, with nothing else amiss");
    else
        ha_say(self, finding, "closed a cycle of waits, in which ranks issued their operators in different orders");
    return finding;
}

/* A rank that left out an operator runs ahead into another communicator, which looks like a wrong order. */
static ha_finding *blame_skip(ha_case *self, const GPtrArray *loop, const GPtrArray *keystones)
{
    for (guint i = 0; i < loop->len && loop->len <= LONGEST_TESTED; i++) {
        const ha_wait *waiter = loop->pdata[i];
        ha_rank *awaited = ((ha_wait *)loop->pdata[(i + 1) % loop->len])->who;
        if (!waiter->comm || !g_ptr_array_find((GPtrArray *)keystones, awaited, NULL) ||
            !ha_skipped_operator(self, awaited, waiter->comm))
            continue;
        ha_finding *finding = ha_add_finding(self, HA_FAULT, HA_OP_MISMATCH, waiter->issued);
        finding->stage = ha_stage_of(waiter);
        finding->comm = waiter->comm;
        finding->difference = "skipped";
        finding->position = waiter->index;
        /* Between two ranks, one's skipped operator is the other's extra one. */
        if (keystones->len == 2 && (waiter->peer || waiter->comm->members->len == 2))
            ha_suspect_all(self, finding, keystones);
        ha_suspect(self, finding, awaited);
        finding->summary =
            ha_format(self->text, "%s never issued the %s on %s that %s waits in, and went on to other operators.",
                      ha_name_rank(self, awaited, true), ha_op_text(self->text, &waiter->op), waiter->comm->name,
                      ha_name_rank(self, waiter->who, false));
        return finding;
    }
    return NULL;
}

static bool is_one_transfer(const GPtrArray *loop)
{
    const ha_wait *first = loop->pdata[0], *second = loop->pdata[loop->len - 1];
    return loop->len == 2 && first->kind == HA_IN_TRANSFER && second->kind == HA_IN_TRANSFER &&
           first->comm == second->comm &&
           (first->op.kind != second->op.kind || (first->op.kind != HA_OP_SEND && first->op.kind != HA_OP_RECV));
}

static void judge_knot(ha_case *self, const knot *tangle, bool last_resort)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tangle->nodes->len; i++) {
        ha_rank *rank = rank_at(self, tangle, (int)i);
        if (rank && ha_standing_of(self, rank)->blamed_in)
            return;
        g_hash_table_add(members, rank);
    }
    g_autoptr(GArray) cycle = find_cycle(tangle);
    g_autoptr(GPtrArray) loop = g_ptr_array_new();
    for (guint i = 0; i < cycle->len; i++) {
        const ha_rank *rank = rank_at(self, tangle, *HA_AT(int, cycle, i));
        if (rank)
            g_ptr_array_add(
                loop, wait_towards(self, rank, *HA_AT(int, tangle->nodes, *HA_AT(int, cycle, (i + 1) % cycle->len))));
    }
    /* Two ends that agree on a transfer may be held up by other streams, or differ in what no report shows. */
    if (is_one_transfer(loop) && (!last_resort || ((ha_wait *)loop->pdata[0])->op.count == HA_NONE))
        return;
    /* Ranks in one batch name each other, whichever item holds them up. */
    bool all_batches = true;
    HA_FOR (ha_wait, wait, loop)
        all_batches &= wait->op.kind == HA_OP_BATCH;
    if (all_batches)
        return;
    g_autoptr(GPtrArray) keystones = find_keystones(self, tangle, cycle);
    ha_finding *finding = vote_on_link_operators(self, loop);
    finding = finding ? finding : ha_blame_probes_among(self, members);
    finding = finding ? finding : blame_skip(self, loop, keystones);
    if (!finding && !ha_any_blamed(self, keystones) && !ha_link_settings_may_differ(self, loop))
        finding = blame_loop(self, loop, keystones);
    if (!finding)
        return;
    HA_FOR (ha_wait, wait, loop)
        ha_prove_by_event(finding, wait->who, "a wait in the cycle", wait->event);
    finding->cycle = g_steal_pointer(&loop);
}

static bool waits_for_unknown(ha_case *self, int node)
{
    if (node >= self->rank_nodes)
        return ha_meeting_at(self, node)->missing > 0;
    HA_FOR (ha_wait, wait, ha_standing_of(self, self->attempt->ranks->pdata[node])->waits)
        if (wait->peer && !wait->peer->collected)
            return true;
    return false;
}

static void blame_cycles(ha_case *self, bool last_resort)
{
    size_t size = (size_t)self->forward.nodes + 1;
    g_autofree int *components = ha_components(&self->forward);
    g_autofree int *locals = g_new0(int, size);
    g_autofree int *sizes = g_new0(int, size);
    g_autofree knot *knots = g_new0(knot, size);
    for (int node = 0; node < self->forward.nodes; node++)
        locals[node] = sizes[components[node]]++;
    for (int node = 0; node < self->forward.nodes; node++) {
        knot *own = &knots[components[node]];
        if (sizes[components[node]] < 2)
            continue;
        if (!own->nodes)
            *own = (knot){HA_ARRAY(int), HA_ARRAY(ha_edge), false};
        g_array_append_val(own->nodes, node);
        own->open |= waits_for_unknown(self, node);
        for (int edge = self->forward.starts[node]; edge < self->forward.starts[node + 1]; edge++) {
            int target = self->forward.targets[edge];
            if (components[target] == components[node])
                g_array_append_vals(own->edges, &(ha_edge){locals[node], locals[target]}, 1);
            else
                own->open = true;
        }
    }
    for (size_t i = 0; i < size; i++) {
        if (!knots[i].nodes)
            continue;
        if (last_resort ? !ha_is_explained(self) : !knots[i].open)
            judge_knot(self, &knots[i], last_resort);
        g_array_unref(knots[i].nodes);
        g_array_unref(knots[i].edges);
    }
}

void ha_blame_closed_cycles(ha_case *self)
{
    blame_cycles(self, false);
}

void ha_blame_open_cycles(ha_case *self)
{
    blame_cycles(self, true);
}
