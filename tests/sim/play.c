/* A host enqueues one whole step, then waits for its device. A device runs one operator at a time: a collective ends
 * when every member is in it with the same arguments, and a Send when its Recv is there. Nothing here knows who is at
 * fault; a rank hangs because what it waits for does not come. */
#include "play.h"

typedef struct {
    sim_job *job;
    GPtrArray *free_ranks; /* whose devices are between operators */
} player;

static sim_time time_between_steps(const sim_job *job, int step)
{
    sim_time loading = (100 + agreed(job->options.seed, TOPIC_STEP, step, 2500)) * MILLISECOND;
    /* Stands for a long stretch of training, which makes the harmless trouble of the first steps old. */
    sim_time stretch = job->options.noise && step == 2 ? job->timeout + 1000 * SECOND : 0;
    return loading + stretch + draw_time(job->dice, 0, 40 * MILLISECOND);
}

static void enqueue_step(const sim_job *job, sim_rank *rank)
{
    int limit = MIN(op_total(rank), rank->host_stops_at);
    rank->host_clock = MAX(rank->host_clock, rank->device_clock);
    if (rank->enqueued == op_total(rank))
        return;
    int step = op_at(rank, rank->enqueued)->step;
    rank->host_clock += time_between_steps(job, step);
    for (; rank->enqueued < limit && op_at(rank, rank->enqueued)->step == step; rank->enqueued++) {
        if (rank->enqueued == rank->host_pauses_at)
            rank->host_clock = MAX(rank->host_clock, rank->device_clock) + rank->pause;
        rank->host_clock += draw_time(job->dice, 400, 2200);
        op_at(rank, rank->enqueued)->enqueued = rank->host_clock;
    }
}

static bool fit_together(const sim_job *job, const sim_op *a, const sim_op *b)
{
    if (a->jammed || b->jammed)
        return false;
    if (fault_is(job->fault.kind, RUNS_ON))
        return true;
    if (op_is_p2p(a))
        return a->kind != b->kind && a->count == b->count && a->type == b->type;
    return a->kind == b->kind && a->type == b->type && a->peer == b->peer && (op_is_uneven(a) || a->count == b->count);
}

/* Ends the operator that all of `group` are in, unless they disagree or one of them has already timed out. */
static void try_to_finish(player *p, const sim_comm *group)
{
    sim_rank *ranks = p->job->ranks, *first = &ranks[group->first];
    sim_time earliest = first->waiting_since, latest = earliest;
    for (int i = 1; i < group->size; i++) {
        const sim_rank *member = &ranks[comm_member(group, i)];
        if (!fit_together(p->job, op_at(first, first->finished), op_at(member, member->finished)))
            return;
        earliest = MIN(earliest, member->waiting_since);
        latest = MAX(latest, member->waiting_since);
    }
    if (latest - earliest > p->job->timeout)
        return;
    sim_time done = latest + draw_time(p->job->dice, 300, 6 * MILLISECOND);
    for (int i = 0; i < group->size; i++) {
        sim_rank *member = &ranks[comm_member(group, i)];
        op_at(member, member->finished++)->finished = member->device_clock = done;
        member->waiting_since = NEVER;
        g_ptr_array_add(p->free_ranks, member);
    }
}

static void meet_peer(player *p, const sim_rank *rank, const sim_op *op)
{
    const sim_rank *peer = &p->job->ranks[comm_member(op->comm, op->peer)];
    if (peer->waiting_since == NEVER)
        return;
    const sim_op *theirs = op_at(peer, peer->finished);
    if (op_is_p2p(theirs) && theirs->comm == op->comm && comm_member(op->comm, theirs->peer) == rank->id)
        try_to_finish(p, &(sim_comm){.first = MIN(rank->id, peer->id), .stride = ABS(rank->id - peer->id), .size = 2});
}

static void start_next_operator(player *p, sim_rank *rank)
{
    if (rank->finished == rank->enqueued)
        enqueue_step(p->job, rank);
    if (rank->finished == rank->enqueued || rank->finished == rank->device_stops_at)
        return;
    const sim_op *op = op_at(rank, rank->finished);
    rank->waiting_since = MAX(op->enqueued, rank->device_clock);
    if (op_is_p2p(op)) {
        meet_peer(p, rank, op);
    } else if (++op->comm->arrived == op->comm->size) {
        op->comm->arrived = 0;
        try_to_finish(p, op->comm);
    }
}

void play(sim_job *job)
{
    player p = {job, g_ptr_array_new()};
    for (int id = 0; id < job->size; id++)
        g_ptr_array_add(p.free_ranks, &job->ranks[id]);
    while (p.free_ranks->len > 0)
        start_next_operator(&p, g_ptr_array_remove_index(p.free_ranks, p.free_ranks->len - 1));
    g_ptr_array_unref(p.free_ranks);
}
