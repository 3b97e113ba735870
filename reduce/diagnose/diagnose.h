/* Finds the root cause of one attempt. */
#ifndef HA_DIAGNOSE_H
#define HA_DIAGNOSE_H

#include "job.h"

#define HA_CAUSES(X)                                                                                                   \
    X(HA_OP_MISMATCH, "op_mismatch")                                                                                   \
    X(HA_DEADLOCK, "deadlock")                                                                                         \
    X(HA_RANK_LATE, "rank_late")                                                                                       \
    X(HA_RANK_STUCK, "rank_stuck")                                                                                     \
    X(HA_RANK_EXITED, "rank_exited")                                                                                   \
    X(HA_RANK_SILENT, "rank_silent")                                                                                   \
    X(HA_LOCAL_ERROR, "local_error")                                                                                   \
    X(HA_NETWORK, "network")                                                                                           \
    X(HA_PORT_IN_USE, "port_in_use")                                                                                   \
    X(HA_CONFIG, "config")                                                                                             \
    X(HA_NO_CAUSE, NULL)

typedef enum { HA_CAUSES(HA_AS_ENUM) } ha_cause;
typedef enum { HA_INIT, HA_LINK, HA_EXEC, HA_NO_STAGE } ha_stage;

extern const char *const ha_cause_names[], *const ha_stage_names[];

typedef struct {
    const ha_rank *who; /* may be NULL */
    ha_evidence_row row;
} ha_proof;

/* Its text belongs to the job. */
typedef struct {
    const char *verdict;
    ha_cause cause;
    ha_stage stage;
    int64_t time; /* on the reference clock */
    ha_comm *comm;
    GPtrArray *suspects;
    const char *summary, *next_step, *difference;
    const char *label; /* what its suspects have in common */
    int64_t position, victims;
    bool ran_on;         /* the job outlived it, so it explains no hang */
    bool tied;           /* it names both sides */
    GPtrArray *cycle;    /* its waits in order, or NULL */
    const ha_lane *lane; /* whose operators show it */
    GArray *proofs;      /* of ha_proof */
    GArray *chain;       /* of ha_chain_row */
    GArray *operators;   /* of ha_operator_row, from failure reports */
} ha_finding;

/* Fills the attempt's findings (faults first, by time), stall and timeline, and its ranks' roles and states. */
void ha_diagnose(ha_job *job, ha_attempt *attempt);

#endif
