/* The job as process 0 understands it: ranks in attempts, joined by communicators. The job owns all of these. */
#ifndef HA_JOB_H
#define HA_JOB_H

#include "lists.h"
#include "reduce.h"

typedef struct ha_attempt ha_attempt;
typedef struct ha_comm ha_comm;

typedef struct {
    ha_log_process log;
    bool collected;                /* false for a rank known only from others' logs */
    bool has_twin;                 /* another has its address or pid, so it may be only part of one process's logs */
    bool shares_folder;            /* with other hosts or containers; set only where attempts are in doubt */
    const ha_log_process *restart; /* the next process with its folder and pid, or NULL */
    bool host_was_reused;          /* so `later_runs` says which of the runs it belongs to */
    ha_attempt *attempt;
    int index; /* in its attempt's ranks */
    int host;
    int later_runs; /* how many processes used its device after it */
    int64_t rank;   /* in the communicator that spans the job */
    int64_t row;    /* in the result */
    GPtrArray *members, *events, *settings, *counts;
    const char *role, *state;
} ha_rank;

typedef struct {
    ha_membership log;
    ha_rank *who;
    ha_comm *comm;
    GPtrArray *channels; /* NULL if it has none */
} ha_member;

struct ha_comm {
    const char *name, *root_id;
    int64_t size, row;
    GPtrArray *members; /* by rank, those of unknown rank last */
    bool ambiguous;     /* several communicators with one name that cannot be told apart */
    const char *comparison;
};

typedef struct {
    ha_member *member;
    const ha_channel *channel;
    int64_t class_row; /* in the plan; HA_NONE if the lane needs no aligning */
} ha_party;

typedef struct {
    ha_attempt *attempt;
    ha_comm *comm;
    int64_t kind, from, to; /* a direction between two ranks has kind HA_SENDS */
    GArray *parties;        /* of ha_party */
    int classes;
} ha_lane;

struct ha_attempt {
    int64_t number, first_time, last_time, typical_start;
    GPtrArray *ranks, *comms;
    GPtrArray *sightings; /* of ha_beat */
    GPtrArray *lanes;
    guint collected;
    ha_comm *world;        /* may be NULL */
    int64_t not_collected; /* ranks that must exist and have no logs */
    int hosts;
    GHashTable *by_address; /* ranks by server and physical device, and by device IP */
    int64_t addresses;
    bool renumbered;    /* some logic id is not the physical one */
    GHashTable *absent; /* ranks without logs, made on demand */
    bool has_hccl;
    GPtrArray *findings;
    int64_t stall, timed_out, victims;
    GArray *timeline; /* of ha_moment_row */
};

struct ha_job {
    ha_summary *summary;
    const ha_question *question;
    GPtrArray *ranks, *attempts, *lanes;
    GArray *members; /* of ha_member */
    GHashTable *by_id, *ranks_with_traceback;
    ha_attempt *chosen;
    const ha_alignment *alignment;
    const ha_outcome **outcomes; /* by class row */
    int64_t classes;
};

enum { HA_BY_DEVICE_IP = 1, HA_BY_LOGIC_DEVICE }; /* the last part of such a key in by_address */

static inline ha_store *ha_text_of(const ha_job *job)
{
    return &job->summary->store;
}

/* The steps of ha_job_new, in order. */
void ha_gather_ranks(ha_job *job);
void ha_find_attempts(ha_job *job);
void ha_find_comms(ha_attempt *attempt);
void ha_find_addresses(ha_attempt *attempt);
void ha_find_lanes(ha_job *job, ha_attempt *attempt);

ha_rank *ha_rank_new(ha_job *job, const ha_log_process *log);
ha_attempt *ha_attempt_new(void);

bool ha_has_lost_lines(const ha_attempt *attempt);
bool ha_is_asked_for(const ha_question *question, const ha_member *member);

/* Whether it ever used HCCL. Child processes and single-card jobs log too. */
bool ha_uses_hccl(const ha_rank *rank);
/* Whether it is only errors and counts, whose run log may be elsewhere. */
bool ha_is_orphan(const ha_rank *rank);
ha_member *ha_widest_member(const ha_rank *rank);
ha_member *ha_member_at(const ha_comm *comm, int64_t comm_rank);
ha_member *ha_member_of(const ha_rank *rank, const ha_comm *comm);
const char *ha_setting(const ha_rank *rank, const char *name);

/* Whether frameworks give this name to the communicator that spans the job. */
static inline bool ha_is_world_name(const char *name)
{
    return ha_same(name, "hccl_world_group") || ha_same(name, "group_name_0");
}

static inline bool ha_is_still_joining(const ha_member *member)
{
    return member->log.time != HA_NONE && member->log.joined == HA_NONE && !member->channels;
}

/* The physical id where known, else the logic one. */
static inline int64_t ha_device_of(const ha_rank *rank)
{
    return rank->log.device != HA_NONE ? rank->log.device : rank->log.logic_device;
}

/* These return a rank without logs where the job has one there, and NULL where it cannot be said who is meant. */
ha_rank *ha_rank_at_address(ha_job *job, ha_attempt *attempt, const char *server, int64_t device);
ha_rank *ha_rank_in_comm(ha_job *job, ha_attempt *attempt, const ha_comm *comm, int64_t comm_rank);

/* "0-34,36-63", or places for ranks that have no number. Owned by the job. */
const char *ha_rank_list(const ha_job *job, const GPtrArray *ranks);

#endif
