/* The operators of a healthy training loop: all forward passes, all backward passes, then the optimiser. */
#include "job.h"

enum { MICRO_BATCHES = 2 };

typedef struct {
    const sim_job *job;
    sim_rank *rank;
    int step, stage, hidden;
} author;

static void issue(const author *a, sim_role role, int kind, int count, int type)
{
    sim_op op = {
        .comm = a->rank->comms[role], .count = count, .step = a->step, .kind = (uint8_t)kind, .type = (uint8_t)type};
    if (op.comm)
        g_array_append_val(a->rank->program, op);
}

static sim_op *last_issued(const author *a)
{
    return op_at(a->rank, op_total(a->rank) - 1);
}

/* `direction` is +1 for the next stage and -1 for the previous one. */
static void exchange(const author *a, int kind, int direction, int count)
{
    int stage = a->stage + direction;
    bool paired = a->job->options.p2p == P2P_PAIR;
    if (stage < 0 || stage >= a->job->options.pp)
        return;
    issue(a, !paired ? ROLE_PIPELINE : direction > 0 ? ROLE_NEXT : ROLE_PREVIOUS, kind, count, TYPE_BFLOAT16);
    last_issued(a)->peer = paired ? direction > 0 : stage;
}

static void pass(const author *a, int micro_batch, int direction)
{
    const sim_options *o = &a->job->options;
    int replica = a->rank->id / o->tp % o->dp;
    int batch = (a->step * MICRO_BATCHES + micro_batch) * 31 + replica;
    int tokens = o->dynamic ? 16 + agreed(o->seed, TOPIC_TOKENS, batch, 4080) : 1024;
    int activations = tokens * a->hidden;
    exchange(a, OP_RECV, -direction, activations);
    for (int layer = 0; layer < o->layers; layer++) {
        issue(a, ROLE_TENSOR, OP_ALL_GATHER, activations, TYPE_BFLOAT16);
        issue(a, ROLE_TENSOR, OP_REDUCE_SCATTER, activations, TYPE_BFLOAT16);
        issue(a, ROLE_TENSOR, OP_ALL_REDUCE, direction > 0 ? tokens : a->hidden * (layer + 1), TYPE_FLOAT32);
        if (o->dynamic)
            issue(a, ROLE_DATA, OP_ALL_TO_ALL_V, 0, TYPE_BFLOAT16);
    }
    if (o->dynamic && o->cann >= CANN_8_1) {
        int own_share = draw(a->job->dice, 1, tokens) * a->hidden;
        issue(a, ROLE_TENSOR, direction > 0 ? OP_ALL_GATHER_V : OP_REDUCE_SCATTER_V, own_share, TYPE_BFLOAT16);
    }
    exchange(a, OP_SEND, direction, activations);
}

static void optimise(const author *a)
{
    int parameters = a->hidden * (9000 + 512 * a->stage);
    issue(a, ROLE_PIPELINE, OP_ALL_REDUCE, 2, TYPE_FLOAT32);
    issue(a, ROLE_DATA, OP_REDUCE_SCATTER, parameters, TYPE_FLOAT32);
    issue(a, ROLE_DATA, OP_ALL_REDUCE, a->hidden * 3, TYPE_BFLOAT16);
    issue(a, ROLE_DATA, OP_ALL_GATHER, parameters, TYPE_BFLOAT16);
    issue(a, ROLE_WORLD, OP_ALL_REDUCE, 6, TYPE_BFLOAT16);
    issue(a, ROLE_WORLD, OP_ALL_GATHER, 24, TYPE_FLOAT32);
    issue(a, ROLE_WORLD, OP_BROADCAST, 3, TYPE_INT32);
}

/* An operator of a kind not used before, so that links are made late in the job. */
static void evaluate(const author *a)
{
    int choice = agreed(a->job->options.seed, TOPIC_EVALUATION, 0, 6);
    sim_role role = a->rank->comms[choice / 2] ? (sim_role)(choice / 2) : ROLE_WORLD;
    issue(a, role, choice % 2 ? OP_REDUCE : OP_ALL_TO_ALL, 128, TYPE_FLOAT32);
    last_issued(a)->makes_links = true;
}

void program_write(const sim_job *job, sim_rank *rank)
{
    const sim_options *o = &job->options;
    author a = {job, rank, 0, rank->id / (o->tp * o->dp), 1024 * (2 + agreed(o->seed, TOPIC_MODEL, 0, 7))};
    issue(&a, ROLE_WORLD, OP_ALL_REDUCE, 1, TYPE_FLOAT32); /* PyTorch's barrier */
    for (; a.step < o->steps; a.step++) {
        if (a.step == o->steps - 1)
            evaluate(&a);
        issue(&a, ROLE_TENSOR, OP_BROADCAST, 8194, TYPE_INT64);
        for (int micro_batch = 0; micro_batch < MICRO_BATCHES; micro_batch++)
            pass(&a, micro_batch, +1);
        for (int micro_batch = 0; micro_batch < MICRO_BATCHES; micro_batch++)
            pass(&a, micro_batch, -1);
        optimise(&a);
    }
}

int program_step_start(const sim_rank *rank, int step)
{
    int position = 0;
    while (position < op_total(rank) && op_at(rank, position)->step < step)
        position++;
    return position;
}

int program_index(const sim_job *job, const sim_rank *rank, int position)
{
    const sim_options *o = &job->options;
    const sim_op *op = op_at(rank, position);
    bool per_peer = op_is_p2p(op) && o->mode == MODE_AICPU && o->p2p != P2P_BATCH;
    bool counts_twice = o->cann <= CANN_8_1 && o->mode != MODE_AICPU;
    int index = 1;
    for (const sim_op *past = op_at(rank, 0); past < op; past++)
        if (past->comm == op->comm && op_is_p2p(past) == op_is_p2p(op) && (!per_peer || past->peer == op->peer))
            index += past->kind == OP_ALL_TO_ALL_V && counts_twice ? 2 : 1;
    return index;
}
