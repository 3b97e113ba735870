#include "lines.h"

#include "digits.h"

#include <string.h>

enum { LINE_SIZE = 768, LONGEST_BURST = 24 };

/* A field list names its fields by letter; see put_field. */
static const struct {
    const char *name, *tag, *fields;
} operators[] = {
    [OP_BROADCAST] = {"Broadcast", "Broadcast", "bctr"},
    [OP_ALL_REDUCE] = {"AllReduce", "AllReduce", "SRcto"},
    [OP_REDUCE] = {"Reduce", "Reduce", "SRctor"},
    [OP_SEND] = {"Send", NULL, "Sct"},
    [OP_RECV] = {"Recv", NULL, "Rct"},
    [OP_ALL_GATHER] = {"AllGather", "AllGather", "SRnt"},
    [OP_REDUCE_SCATTER] = {"ReduceScatter", "ReduceScatter", "SRmto"},
    [OP_ALL_TO_ALL_V] = {"AlltoAllV", "ALLTOALLV", "SRNMT"},
    [OP_ALL_TO_ALL] = {"AlltoAll", "ALLTOALL", "nmT"},
    [OP_ALL_GATHER_V] = {"AllGatherV", "AllGatherV", "SRnGt"},
    [OP_REDUCE_SCATTER_V] = {"ReduceScatterV", "ReduceScatterV", "SRNDmto"},
};

typedef struct {
    size_t length;
    char text[LINE_SIZE];
} line;

typedef struct {
    sim_log *log;
    int burst;        /* operator lines still to be lost */
    bool shows_fault; /* the current operator is at or beside the faulty one */
} tracer;

const char *operator_name(const sim_log *log, const sim_op *op)
{
    return is_batched(log, op) ? "BatchSendRecv" : operators[op->kind].name;
}

const char *type_name(const sim_op *op)
{
    static const char *const names[] = {[TYPE_INT32] = "int32",
                                        [TYPE_FLOAT16] = "float16",
                                        [TYPE_FLOAT32] = "float32",
                                        [TYPE_INT64] = "int64",
                                        [TYPE_BFLOAT16] = "bfloat16"};
    return names[op->type];
}

const char *reduce_name(const sim_op *op)
{
    return op->reduce == REDUCE_MAX ? "max" : "sum";
}

/* The second of the two Ascend 950 libraries. */
static bool logs_plain_950(const sim_log *log)
{
    return log_since(log, CANN_950) && !job_logs_v2(log->job);
}

void format_tag(const sim_log *log, const sim_op *op, char tag[TAG_SIZE])
{
    bool v2 = job_logs_v2(log->job), plain = logs_plain_950(log);
    const char *comm = op->comm->name;
    int own = comm_rank_of(op->comm, log->rank->id);
    int source = op->kind == OP_SEND ? own : op->peer, destination = op->kind == OP_SEND ? op->peer : own;
    if (!op_is_p2p(op)) {
        char *end = stpcpy(tag, v2 && op->kind == OP_ALL_TO_ALL_V ? "HCCL_" : "");
        stpcpy(stpcpy(stpcpy(end, operators[op->kind].tag), "_"), comm);
    } else if (is_batched(log, op)) {
        g_snprintf(tag, TAG_SIZE, "%s_%s",
                   v2      ? "HcclBatchSendRecvV2"
                   : plain ? "BatchSendRecv"
                           : "worldBatchSendRecv",
                   comm);
    } else if (v2) {
        g_snprintf(tag, TAG_SIZE, "SendRecv_%s", comm);
    } else if (plain) {
        g_snprintf(tag, TAG_SIZE, "SendRecv_%s_%d_%d", comm, source, destination);
    } else {
        g_snprintf(tag, TAG_SIZE, "worldCommSendRecv_%d_%d_%s", source, destination, comm);
    }
}

/* These lines are nearly all of a workload's bytes, so they are put together without printf. */
static void put(line *l, const char *text)
{
    l->length = (size_t)(stpcpy(l->text + l->length, text) - l->text);
}

static void put_number(line *l, const char *before, uint64_t value, unsigned base, const char *after)
{
    put(l, before);
    l->length = (size_t)(put_digits(l->text + l->length, value, base) - l->text);
    put(l, after);
}

static void put_integer(line *l, const char *before, int value)
{
    put_number(l, before, (uint64_t)value, 10, "]");
}

static void put_word(line *l, const char *before, const char *word)
{
    put(l, before);
    put(l, word);
    put(l, "]");
}

static uint64_t draw_buffer(const sim_log *log)
{
    return 0x12c0c0000000U + ((uint64_t)g_rand_int(log->job->dice) >> 6 << 9);
}

/* Host arrays lie on the stack or the heap, whose addresses differ in length. */
static uint64_t draw_host_array(const sim_log *log)
{
    uint32_t bits = g_rand_int(log->job->dice);
    return (bits % 4 ? 0xfffd00000000U : 0x20000000U) + (bits >> 6 << 4);
}

static void put_field(const sim_log *log, line *l, const sim_op *op, char field)
{
    switch (field) {
    case 'b':
    case 'S':
    case 'R':
        put_number(l,
                   field == 'b'   ? ", buf[0x"
                   : field == 'S' ? ", sendBuf[0x"
                                  : ", recvBuf[0x",
                   draw_buffer(log), 16, "]");
        break;
    case 'c':
    case 'n':
    case 'm':
        put_integer(l, field == 'c' ? ", count[" : field == 'n' ? ", sendCount[" : ", recvCount[", op->count);
        break;
    case 'N':
    case 'M':
    case 'D':
        put_number(l,
                   field == 'N'   ? ", sendCounts[0x"
                   : field == 'M' ? ", recvCounts[0x"
                                  : ", sendDispls[0x",
                   draw_host_array(log), 16, "]");
        break;
    case 'G':
        put_number(l, ", recvCounts[", draw_host_array(log), 10, "]");
        put_number(l, ", recvDispls[", draw_host_array(log), 10, "]");
        break;
    case 'T':
        put_word(l, ", sendType[", type_name(op));
        put_word(l, ", recvType[", type_name(op));
        break;
    case 't':
        put_word(l, ", dataType[", type_name(op));
        break;
    case 'o':
        put_word(l, logs_plain_950(log) ? ", reduceOp[" : ", op[", reduce_name(op));
        break;
    default:
        put_integer(l, ", root[", op->peer);
    }
}

static int role_of(const sim_rank *rank, const sim_comm *comm)
{
    int role = 0;
    while (rank->comms[role] != comm)
        role++;
    return role;
}

static void put_fields(const sim_log *log, line *l, const sim_op *op, const char *tag)
{
    bool plain = logs_plain_950(log), all_reduce = op->kind == OP_ALL_REDUCE;
    int role = role_of(log->rank, op->comm);
    put_word(l, "tag[", tag);
    if (is_batched(log, op)) {
        put(l, ", itemNum[2]");
    } else {
        const char *fields =
            op->kind == OP_ALL_TO_ALL && log_since(log, CANN_950) ? "SRnmT" : operators[op->kind].fields;
        for (; *fields; fields++)
            put_field(log, l, op, *fields);
        if (plain && op_is_p2p(op))
            put_integer(l, op->kind == OP_SEND ? ", destRank[" : ", srcRank[", op->peer);
    }
    if (!plain && (all_reduce || log_since(log, CANN_9_0)))
        put_integer(l, ", localRank[", comm_rank_of(op->comm, log->rank->id));
    put_integer(l, ", streamId[", 4 + 3 * role);
    if (!plain && all_reduce)
        put_number(l, ",comm[0x", 0xfffe20000000U + (uint64_t)(log->rank->tid * 16 + role) * 0x90, 16, "]");
    put_integer(l, plain ? ", deviceId[" : ", deviceLogicId[", log->rank->logic_device);
}

static void write_line(tracer *t, const line *l)
{
    sim_log *log = t->log;
    const sim_options *o = &log->job->options;
    if (t->burst == 0 && o->drop > 0 && chance(log->job->dice, o->drop))
        t->burst = chance(log->job->dice, 0.8) ? 1 : draw(log->job->dice, 2, LONGEST_BURST);
    if (t->burst > 0) {
        t->burst--;
        log->losses->fault_operator |= t->shows_fault;
        return;
    }
    if (t->shows_fault)
        log_mark_fault_operator(log);
    const char *where = logs_plain_950(log)        ? "op_common.cc:212"
                        : log_since(log, CANN_950) ? "op_base_v2.cc:1418"
                        : log_since(log, CANN_8_5) ? "hccl_trace_info.cc:96"
                                                   : "hccl_opbase_atrace_info.cc:56";
    log_write(log, HCCL_RUN, where, l->text, l->length);
}

/* A batch holds the activations and a small tensor of their shapes. */
static void write_batch_items(tracer *t, const sim_op *op)
{
    for (int item = 0; item < 2; item++) {
        line l;
        l.length = 0;
        put(&l, log_since(t->log, CANN_8_5) && !log_since(t->log, CANN_950) ? "[HcclBatchSendRecvInner]"
                                                                            : "[HcclBatchSendRecv]");
        put_integer(&l, "SendRecvItem : SendRecvType[", op->kind == OP_RECV);
        put_integer(&l, ", remoteRank[", op->peer);
        put_integer(&l, ", count[", item == 0 ? op->count : 3);
        put_integer(&l, ", dataType[", item == 0 ? op->type : TYPE_INT64);
        put_number(&l, ", buf[0x", draw_buffer(t->log), 16, "].");
        write_line(t, &l);
    }
}

/* Looks like an Entry line but is no operator. */
static void write_count_array(tracer *t, const sim_op *op, const char *tag)
{
    int shown = MIN(op->comm->size, 16);
    line l;
    l.length = (size_t)g_snprintf(l.text, LINE_SIZE, "Entry-HcclAlltoAllV: tag[%s], sendCounts[0..%d]/%d=", tag,
                                  shown - 1, op->comm->size);
    for (int i = 0; i < shown; i++)
        put_number(&l, i ? ", " : "[", (uint64_t)draw(t->log->job->dice, 0, 99999), 10, i + 1 < shown ? "" : "]");
    write_line(t, &l);
}

static void write_chatter(sim_log *log)
{
    for (int i = 0; i < log->job->options.chatter; i++)
        log_write_chatter(log);
}

static void trace_call(tracer *t, const sim_op *op, bool returns)
{
    sim_log *log = t->log;
    bool is_950 = log_since(log, CANN_950);
    const char *name = operator_name(log, op), *inner = log_since(log, CANN_8_5) && !is_950 ? "Inner" : "";
    char tag[TAG_SIZE];
    line fields, l;
    fields.length = l.length = 0;
    format_tag(log, op, tag);
    put_fields(log, &fields, op, tag);

    put(&l, "Entry-Hccl");
    put(&l, name);
    put(&l, job_logs_v2(log->job) ? "V2" : inner);
    put(&l, log_since(log, CANN_8_5) ? ": " : ":");
    put(&l, fields.text);
    if (log_since(log, CANN_8_1) && !is_950)
        put(&l, *inner ? ", capture status[0], model id[4294967295]." : ", capture status[0], model id[none].");
    write_line(t, &l);
    if (is_batched(log, op) && !logs_plain_950(log))
        write_batch_items(t, op);
    if (op->kind == OP_ALL_TO_ALL_V && logs_plain_950(log))
        write_count_array(t, op, tag);
    write_chatter(log);
    if (!returns)
        return;

    int took = chance(log->job->dice, 0.03) ? draw(log->job->dice, 400, 12000) : draw(log->job->dice, 35, 260);
    bool tag_only = is_950 || is_batched(log, op);
    log->now += MIN(took, 300);
    l.length = 0;
    put(&l, "Hccl");
    put(&l, name);
    put(&l, inner);
    put_number(&l, ":success,take time: ", (uint64_t)took, 10, tag_only ? " us, tag: " : " us,");
    put(&l, tag_only ? tag : fields.text);
    write_line(t, &l);
}

void write_operators(sim_log *log)
{
    const sim_job *job = log->job;
    const sim_rank *rank = log->rank;
    const sim_fault *fault = &job->fault;
    const sim_op *site = &fault->intended;
    if (!job->options.trace && !job->options.chatter)
        return;

    /* The faulty operator's number among its communicator's collectives, and each operator's as it comes. */
    int site_number = 0, number = 0;
    for (int i = 0; i < fault->position; i++) {
        const sim_op *op = op_at(&job->ranks[fault->culprit], i);
        site_number += op->comm == site->comm && !op_is_p2p(op);
    }
    /* The culprit and two members that outvote it are all the proof that is needed. */
    int before_culprit = comm_member(site->comm, comm_rank_of(site->comm, fault->culprit) - 1);
    int after_culprit = comm_member(site->comm, comm_rank_of(site->comm, fault->culprit) + 1);
    bool witness = rank->id == fault->culprit || rank->id == before_culprit || rank->id == after_culprit;
    tracer t = {.log = log};
    log->now = job->start;
    for (int position = 0; position < rank->enqueued; position++) {
        const sim_op *op = op_at(rank, position);
        bool comparable = op->comm == site->comm && op_is_p2p(op) == op_is_p2p(site);
        t.shows_fault =
            witness && comparable && (op_is_p2p(op) ? op->step == site->step : ABS(number - site_number) <= 1);
        number += comparable;
        log->now = MAX(log->now, op->enqueued);
        if (job->options.trace)
            trace_call(&t, op, true);
        else
            write_chatter(log);
        write_chatter(log);
    }
    bool blocked_in_call = job_stage(job) == STAGE_LINK && comm_holds(site->comm, rank->id);
    if (blocked_in_call && job->options.trace && !suffers(log, FAULT_LINK_SILENT)) {
        log->now = rank->host_clock;
        trace_call(&t, op_at(rank, rank->enqueued), false);
    }
}
