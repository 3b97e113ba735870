#include "ending.h"

#define LOST_AFTER (30 * SECOND)

static void add_event(sim_job *job, sim_event event)
{
    if (!fault_is(job->fault.kind, NO_HEARTBEAT))
        g_array_append_val(job->events, event);
}

/* STUCK needs one whole poll interval with no operator, and the polls are not aligned with the stall. */
static void notice_stuck(sim_job *job, int rank, sim_time since, bool at_stall)
{
    sim_time time = since + draw_time(job->dice, job->timeout / 3, job->timeout * 2 / 3);
    add_event(job, (sim_event){time, BEAT_STUCK, rank, rank, at_stall});
}

static void notice_fault(sim_job *job, const sim_fault *fault)
{
    int culprit = fault->culprit, peer = fault->peer;
    sim_time lost = fault->time + LOST_AFTER + draw_time(job->dice, SECOND, 3 * SECOND);
    sim_time unanswered = fault->time + draw_time(job->dice, 15 * SECOND, 60 * SECOND);
    if (fault->culprit_exits) {
        job->ranks[culprit].ends = fault->time + SECOND;
        add_event(job, (sim_event){lost, BEAT_LOST, culprit, peer, true});
        if (job->ranks[peer].host != job->ranks[culprit].host && chance(job->dice, 0.4))
            add_event(job, (sim_event){unanswered, BEAT_CQE, peer, culprit, true});
    } else if (fault->kind == FAULT_STUCK) {
        notice_stuck(job, culprit, fault->time, true);
    } else if (fault->kind == FAULT_ALL_STUCK) {
        for (int id = 0; id < job->size; id++)
            notice_stuck(job, id, fault->time, true);
    } else if (fault->kind == FAULT_CQE) {
        add_event(job, (sim_event){unanswered, BEAT_CQE, culprit, peer, true});
    } else if (fault->kind == FAULT_MUTUAL_LOST) {
        add_event(job, (sim_event){lost, BEAT_LOST, culprit, peer, true});
        add_event(job, (sim_event){lost + 400 * MILLISECOND, BEAT_LOST, peer, culprit, true});
    }
}

static void notice_harmless_trouble(sim_job *job)
{
    if (job->resumed_rank != NOBODY) {
        int peer = (job->resumed_rank + job->options.devices + 1) % job->size;
        job->resumed_at = job->training_start - 2 * SECOND;
        add_event(job, (sim_event){job->resumed_at - 2 * SECOND, BEAT_CQE, job->resumed_rank,
                                   peer == job->resumed_rank ? (peer + 1) % job->size : peer, false});
    }
    if (job->pausing_rank != NOBODY) {
        const sim_rank *rank = &job->ranks[job->pausing_rank];
        notice_stuck(job, rank->id, op_at(rank, rank->host_pauses_at - 1)->finished, false);
    }
}

static sim_time choose_end(sim_job *job)
{
    sim_time stall = job->fault.time, last = stall;
    if (job_stage(job) == STAGE_INIT)
        return job->start + 600 * SECOND;
    if (job_stage(job) == STAGE_LINK)
        return stall + (CONNECT_TIMEOUT + 30) * SECOND;
    if (job->options.killed_early && chance(job->dice, 0.25))
        return stall + draw_time(job->dice, 70 * SECOND, 110 * SECOND);
    if (job->options.killed_early)
        return stall + draw_time(job->dice, job->timeout * 3 / 4, job->timeout * 9 / 10);
    if (job->fault.kind == FAULT_ALL_STUCK)
        return stall + job->timeout;
    for (const sim_rank *rank = job->ranks; rank < job->ranks + job->size; rank++)
        last = MAX(last, rank->waiting_since == NEVER ? rank->device_clock : rank->waiting_since + job->timeout);
    return last + 5 * SECOND;
}

/* The launcher kills processes one by one, and those still alive report the dead. */
static void tear_down(sim_job *job)
{
    const sim_options *o = &job->options;
    /* With no earlier sign of a hang, these events would be the same as a real exit. */
    bool ambiguous = o->running || (o->killed_early && job->end - job->fault.time < 2 * REPORT_PERIOD);
    int wanted = job_stage(job) == STAGE_INIT || ambiguous ? 0 : MAX(o->relays, o->noise ? 2 : 0);
    int survivor = job->fault.peer, offset = draw(job->dice, 0, job->size - 1);
    for (int i = 0; i < job->size && wanted > 0; i++) {
        sim_rank *rank = &job->ranks[(offset + i) % job->size];
        if (rank->ends != NEVER || rank->id == job->fault.culprit || rank->id == survivor)
            continue;
        rank->ends = job->end + draw_time(job->dice, SECOND, 5 * SECOND);
        add_event(job, (sim_event){rank->ends + LOST_AFTER, BEAT_LOST, rank->id, survivor, false});
        if (--wanted == 0 && o->noise)
            add_event(job, (sim_event){rank->ends + 20 * SECOND, BEAT_CQE, survivor, rank->id, false});
    }
}

/* Files are copied one after another, so each is cut at its own point of the last step. */
static sim_time moment_of_copy(sim_job *job, const sim_rank *rank)
{
    sim_time first = op_at(rank, program_step_start(rank, job->options.steps - 1))->enqueued;
    return draw_time(job->dice, first, op_at(rank, op_total(rank) - 1)->enqueued);
}

void ending_decide(sim_job *job)
{
    notice_harmless_trouble(job);
    notice_fault(job, &job->fault);
    if (job->second.kind != FAULT_NONE)
        notice_fault(job, &job->second);
    job->end = choose_end(job);
    guint before_tear_down = job->events->len;
    tear_down(job);
    sim_time last_kill = job->end + (job->events->len > before_tear_down ? LOST_AFTER + 10 * SECOND : SECOND);
    for (sim_rank *rank = job->ranks; rank < job->ranks + job->size; rank++)
        rank->ends = job->options.running ? moment_of_copy(job, rank) : MIN(rank->ends, last_kill);
}
