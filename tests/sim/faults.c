#include "faults.h"

#define AS_ROW(id, name, stage, cause, traits) {name, cause, STAGE_##stage, traits},
const sim_fault_kind fault_kinds[FAULT_KINDS] = {SIM_FAULTS(AS_ROW)};

static bool can_strike(int fault, const sim_rank *rank, int position)
{
    const sim_op *op = op_at(rank, position);
    const sim_op *next = position + 1 < op_total(rank) ? op + 1 : op;
    bool even_collective = !op_is_p2p(op) && !op_is_uneven(op);
    if (fault_kinds[fault].stage == STAGE_LINK || op->makes_links)
        return fault_kinds[fault].stage == STAGE_LINK && op->makes_links;
    switch (fault) {
    case FAULT_SEND_COUNT:
        return op->kind == OP_SEND;
    case FAULT_ROOT:
        return op->kind == OP_BROADCAST;
    case FAULT_SILENT_REDUCE_OP:
        return even_collective && op_reduces(op);
    case FAULT_SILENT_DTYPE:
        return even_collective && op->type == TYPE_BFLOAT16;
    case FAULT_OP: /* the other operator must have its links already */
        return even_collective && op->comm != rank->comms[ROLE_PIPELINE];
    case FAULT_SKIP:
        return even_collective && next->comm == op->comm && next->kind != op->kind && !op_is_uneven(next);
    case FAULT_REORDER: /* a cycle needs two communicators that share a second rank */
        return op->comm != next->comm && next->comm == rank->comms[ROLE_WORLD];
    case FAULT_STUCK:
    case FAULT_EXIT:
    case FAULT_SILENT:
    case FAULT_AICORE:
    case FAULT_ECC:
    case FAULT_OOM:
        return true;
    default:
        return even_collective;
    }
}

/* Prefers a communicator drawn at random, or the tensor group would get nearly every fault. */
static int choose_position(sim_job *job, const sim_rank *rank)
{
    const sim_options *o = &job->options;
    if (fault_is(o->fault, FIRST_LINK) || job_stage(job) == STAGE_INIT)
        return 0;
    int step = fault_is(o->fault, RUNS_ON) ? draw(job->dice, MAX(2, o->steps / 2), o->steps - 2) : o->steps - 1;
    const sim_comm *preferred = rank->comms[draw(job->dice, ROLE_WORLD, ROLE_DATA)];
    if (o->workload == WORKLOAD_TIMEOUTS)
        preferred = rank->comms[ROLE_TENSOR];
    int best = 0, best_score = -1, end = program_step_start(rank, step + 1);
    for (int position = program_step_start(rank, step); position < end; position++) {
        int score = draw(job->dice, 0, 9999) + (op_at(rank, position)->comm == preferred ? 10000 : 0);
        if (score > best_score && can_strike(o->fault, rank, position)) {
            best = position;
            best_score = score;
        }
    }
    return best;
}

static int choose_peer(const sim_job *job, const sim_rank *rank, const sim_op *op)
{
    if (op_is_p2p(op))
        return comm_member(op->comm, op->peer);
    int own = comm_rank_of(op->comm, rank->id);
    /* RoCE joins hosts, so its faults prefer a peer on another one. */
    for (int i = 1; i < op->comm->size && job_stage(job) == STAGE_EXEC; i++)
        if (job->ranks[comm_member(op->comm, own + i)].host != rank->host)
            return comm_member(op->comm, own + i);
    return comm_member(op->comm, own + 1);
}

static void change_program(int fault, sim_rank *rank, int position)
{
    sim_op *op = op_at(rank, position);
    sim_op original = *op;
    sim_op barrier = {.comm = op->comm, .count = 1, .step = op->step, .kind = OP_ALL_REDUCE, .type = TYPE_FLOAT32};
    switch (fault) {
    case FAULT_COUNT:
    case FAULT_SEND_COUNT:
    case FAULT_LINK_CHECK:
        op->count += op->count / 8 + 1;
        break;
    case FAULT_DTYPE:
        op->type = op->type == TYPE_FLOAT32 ? TYPE_BFLOAT16 : TYPE_FLOAT32;
        break;
    case FAULT_SILENT_DTYPE:
        op->type = TYPE_FLOAT16;
        break;
    case FAULT_SILENT_REDUCE_OP:
        op->reduce = REDUCE_MAX;
        break;
    case FAULT_OP:
        op->kind = op->kind == OP_ALL_REDUCE ? OP_ALL_GATHER : OP_ALL_REDUCE;
        break;
    case FAULT_LINK_MISMATCH:
        op->kind = op->kind == OP_REDUCE ? OP_ALL_TO_ALL : OP_REDUCE;
        break;
    case FAULT_ROOT:
        op->peer = 1;
        break;
    case FAULT_DROPPED_BATCH:
        *op = barrier;
        g_array_set_size(rank->program, (guint)position + 1);
        break;
    case FAULT_SKIP:
        g_array_remove_index(rank->program, (guint)position);
        break;
    case FAULT_EXTRA: /* an overflow flag that only this rank shares */
        barrier.type = TYPE_INT32;
        barrier.reduce = REDUCE_MAX;
        g_array_insert_val(rank->program, (guint)position, barrier);
        break;
    case FAULT_REORDER:
        op[0] = op[1];
        op[1] = original;
        break;
    case FAULT_CQE:
    case FAULT_MUTUAL_LOST:
        op->jammed = true;
        break;
    default:
        break;
    }
}

static bool stops_host(int fault)
{
    return fault == FAULT_STUCK || fault == FAULT_EXIT || fault == FAULT_SILENT || fault == FAULT_OOM;
}

static void stop_hosts(sim_job *job, const sim_comm *comm, int step)
{
    for (int i = 0; i < comm->size; i++) {
        sim_rank *member = &job->ranks[comm_member(comm, i)];
        member->host_stops_at = program_step_start(member, step);
    }
}

static void stop_ranks(sim_job *job, sim_rank *culprit)
{
    const sim_fault *fault = &job->fault;
    if (job_stage(job) == STAGE_INIT || fault->kind == FAULT_ALL_STUCK) {
        stop_hosts(job, culprit->comms[ROLE_WORLD], fault->intended.step);
    } else if (job_stage(job) == STAGE_LINK) {
        stop_hosts(job, fault->intended.comm, fault->intended.step);
    } else if (stops_host(fault->kind)) {
        culprit->host_stops_at = fault->position;
    } else if (fault_is(fault->kind, OWN_ERROR)) {
        culprit->device_stops_at = fault->position;
    } else if (fault->kind == FAULT_LATE) {
        culprit->host_pauses_at = fault->position;
        culprit->pause = 90 * SECOND + draw_time(job->dice, job->timeout * 11 / 10, job->timeout * 3 / 2);
    }
}

static void add_harmless_trouble(sim_job *job)
{
    const sim_options *o = &job->options;
    /* Trouble is only harmless to a reader if some later line shows that the job outlived it. */
    bool outlived = job->fault.position > 0 && (o->trace || !(o->running || o->killed_early));
    if (!o->noise || !outlived)
        return;
    if (chance(job->dice, 0.7)) {
        job->pausing_rank = (job->fault.culprit + draw(job->dice, 1, job->size - 1)) % job->size;
        sim_rank *rank = &job->ranks[job->pausing_rank];
        rank->host_pauses_at = program_step_start(rank, 1);
        rank->pause = draw_time(job->dice, job->timeout * 7 / 10, job->timeout * 8 / 10);
    }
    if (chance(job->dice, 0.7))
        job->short_of_memory_rank = draw(job->dice, 0, job->size - 1);
    /* Rotation would delete the resume and keep the errors before it. */
    if (chance(job->dice, 0.5) && o->cann >= CANN_8_1 && o->keep == 0)
        job->resumed_rank = draw(job->dice, 0, job->size - 1);
}

static sim_fault describe(sim_job *job, int kind, const sim_rank *culprit, int position)
{
    const sim_op *op = op_at(culprit, position);
    bool crashes = (kind == FAULT_AICORE || kind == FAULT_ECC) && chance(job->dice, 0.5);
    return (sim_fault){.kind = kind,
                       .culprit = culprit->id,
                       .peer = choose_peer(job, culprit, op),
                       .position = position,
                       .intended = *op,
                       .culprit_exits = kind == FAULT_EXIT || kind == FAULT_OOM || crashes};
}

void fault_inject(sim_job *job)
{
    const sim_options *o = &job->options;
    job->fault.kind = o->fault;
    bool spares_root = job_stage(job) == STAGE_INIT && o->fault != FAULT_INIT_PORT;
    int drawn = draw(job->dice, spares_root, job->size - 1);
    sim_rank *culprit = &job->ranks[o->culprit == ANY_RANK ? drawn : o->culprit];
    job->fault = describe(job, o->fault, culprit, choose_position(job, culprit));
    change_program(o->fault, culprit, job->fault.position);
    stop_ranks(job, culprit);
    add_harmless_trouble(job);
}

static bool can_take_second_fault(const sim_job *job, const sim_rank *rank)
{
    const sim_fault *first = &job->fault;
    if (rank->id == first->culprit || rank->id == first->peer || rank->waiting_since == NEVER)
        return false;
    return !fault_is(first->kind, DISAGREES) || !comm_holds(first->intended.comm, rank->id);
}

void fault_follow_up(sim_job *job)
{
    const sim_rank *culprit = &job->ranks[job->fault.culprit];
    job->fault.time =
        job->fault.kind == FAULT_LATE ? culprit->device_clock : MAX(culprit->host_clock, culprit->device_clock);
    int kind = job->options.second_fault, offset = draw(job->dice, 0, job->size - 1);
    for (int i = 0; i < job->size && kind != FAULT_NONE; i++) {
        sim_rank *rank = &job->ranks[(offset + i) % job->size];
        if (!can_take_second_fault(job, rank))
            continue;
        job->second = describe(job, kind, rank, rank->finished);
        job->second.time = job->fault.time + draw_time(job->dice, 60 * SECOND, 90 * SECOND);
        if (job->second.peer == job->fault.culprit) /* which may be dead, and then notices nothing */
            job->second.peer = job->fault.peer;
        rank->waiting_since = NEVER;
        if (stops_host(kind))
            rank->enqueued = rank->finished;
        return;
    }
}
