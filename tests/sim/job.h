/* One attempt of a simulated training job. It is built by job_new, then changed in turn by fault_inject, play and
 * ending_decide; after that it is only read, apart from its dice. */
#ifndef SIM_JOB_H
#define SIM_JOB_H

#include "chance.h"
#include "fault_kinds.h"
#include "options.h"

#include <limits.h>

/* Microseconds since 1970 on a perfect clock. */
typedef int64_t sim_time;
#define MILLISECOND INT64_C(1000)
#define SECOND INT64_C(1000000)
#define NEVER INT64_MAX
#define REPORT_PERIOD (180 * SECOND) /* of the runtime's `report timeout` lines */

enum { NOBODY = -1, NOWHERE = INT_MAX };

/* Numbered as HCCL numbers them in its lines. */
enum {
    OP_BROADCAST = 1,
    OP_ALL_REDUCE,
    OP_REDUCE,
    OP_SEND,
    OP_RECV,
    OP_ALL_GATHER,
    OP_REDUCE_SCATTER,
    OP_ALL_TO_ALL_V,
    OP_ALL_TO_ALL = 10,
    OP_ALL_GATHER_V = 16,
    OP_REDUCE_SCATTER_V,
};
enum { TYPE_INT32 = 2, TYPE_FLOAT16, TYPE_FLOAT32, TYPE_INT64, TYPE_BFLOAT16 = 11 };
enum { REDUCE_SUM = 0, REDUCE_MAX = 2 };

typedef enum { ROLE_WORLD, ROLE_TENSOR, ROLE_DATA, ROLE_PIPELINE, ROLE_PREVIOUS, ROLE_NEXT, ROLES } sim_role;

/* Its members are first, first + stride, and so on. */
typedef struct {
    int first, stride, size;
    int arrived; /* members whose devices are in the current collective */
    char name[64], root_id[64];
} sim_comm;

typedef struct {
    sim_comm *comm;
    sim_time enqueued, finished;
    int count, step;
    int peer; /* the root, or the other end, as a rank of `comm` */
    uint8_t kind, type, reduce;
    bool makes_links; /* the first of its kind on `comm`, where link faults strike */
    bool jammed;      /* the network loses its data */
} sim_op;

typedef struct {
    int id, host, device, logic_device, pid, tid;
    char server[16], device_ip[16];
    sim_time clock_error;
    sim_comm *comms[ROLES]; /* NULL where the rank would be alone */
    GArray *program;        /* of sim_op */

    /* Positions in the program, or NOWHERE. */
    int host_stops_at, device_stops_at, host_pauses_at;
    sim_time pause;

    int enqueued, finished; /* numbers of operators */
    sim_time host_clock, device_clock;
    sim_time waiting_since; /* in operator `finished`, or NEVER */
    sim_time ends;          /* it logs nothing later */
} sim_rank;

typedef struct {
    int kind;
    int culprit, peer; /* `peer` is the other end of the link that it concerns */
    int position;      /* in the culprit's program */
    sim_op intended;   /* what the culprit should have issued there */
    sim_time time;
    bool culprit_exits;
} sim_fault;

typedef enum { BEAT_CQE, BEAT_STUCK, BEAT_LOST } sim_beat;

/* A heartbeat event. For BEAT_CQE, `other` is the peer that did not reply; for BEAT_LOST, the informer. */
typedef struct {
    sim_time time;
    sim_beat status;
    int subject, other;
    bool at_stall;
} sim_event;

typedef struct {
    sim_options options;
    GRand *dice;
    int size, hosts;
    sim_rank *ranks;
    GPtrArray *comms;
    sim_time start, training_start, timeout;
    sim_time end; /* when the work finished, the last error was logged, or the job was killed */
    sim_fault fault, second;
    GArray *events; /* of sim_event */

    /* Harmless trouble in the first steps: who had it, or NOBODY. */
    int pausing_rank, short_of_memory_rank, resumed_rank;
    sim_time resumed_at;
} sim_job;

/* Lays out hosts, ranks and communicators, and gives each rank its program. `attempt` counts back from the latest,
 * which is 0. The caller frees the job with job_free. */
sim_job *job_new(const sim_options *options, int attempt, sim_time start);
void job_free(sim_job *job);

/* Appends the whole training loop to the rank's program. */
void program_write(const sim_job *job, sim_rank *rank);

/* The position of the step's first operator. */
int program_step_start(const sim_rank *rank, int step);

/* The 1-based counter that a task exception gives for the operator. Linear in `position`. */
int program_index(const sim_job *job, const sim_rank *rank, int position);

static inline sim_op *op_at(const sim_rank *rank, int position)
{
    return &g_array_index(rank->program, sim_op, position);
}

static inline int op_total(const sim_rank *rank)
{
    return (int)rank->program->len;
}

static inline bool op_is_p2p(const sim_op *op)
{
    return op->kind == OP_SEND || op->kind == OP_RECV;
}

static inline bool op_is_uneven(const sim_op *op)
{
    return op->kind == OP_ALL_TO_ALL_V || op->kind == OP_ALL_GATHER_V || op->kind == OP_REDUCE_SCATTER_V;
}

static inline bool op_reduces(const sim_op *op)
{
    return op->kind == OP_ALL_REDUCE || op->kind == OP_REDUCE || op->kind == OP_REDUCE_SCATTER ||
           op->kind == OP_REDUCE_SCATTER_V;
}

/* `comm_rank` wraps around, as in a ring. */
static inline int comm_member(const sim_comm *comm, int comm_rank)
{
    return comm->first + (comm_rank + comm->size) % comm->size * comm->stride;
}

static inline int comm_rank_of(const sim_comm *comm, int rank)
{
    return (rank - comm->first) / comm->stride;
}

static inline bool comm_holds(const sim_comm *comm, int rank)
{
    return rank >= comm->first && comm_member(comm, comm_rank_of(comm, rank)) == rank;
}

static inline sim_stage job_stage(const sim_job *job)
{
    return fault_kinds[job->fault.kind].stage;
}

/* Ascend 950 has two operator libraries, which spell their lines differently; the seed picks one. */
static inline bool job_logs_v2(const sim_job *job)
{
    return job->options.cann == CANN_950 && agreed(job->options.seed, TOPIC_DIALECT, 0, 2);
}

static inline sim_time draw_time(GRand *dice, sim_time low, sim_time high)
{
    return low + (sim_time)(g_rand_double(dice) * (double)(high - low));
}

#endif
