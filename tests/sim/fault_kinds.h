/* The faults that can be injected, and what each one is when its evidence is complete. */
#ifndef SIM_FAULT_KINDS_H
#define SIM_FAULT_KINDS_H

#include <stdbool.h>

typedef enum { STAGE_NONE, STAGE_INIT, STAGE_LINK, STAGE_EXEC } sim_stage;

enum {
    RUNS_ON = 1 << 0,       /* the job does not stop */
    DISAGREES = 1 << 1,     /* the culprit issues something else than its peers */
    OWN_ERROR = 1 << 2,     /* the culprit logs an error that explains itself */
    TOLD_BY_PEERS = 1 << 3, /* other ranks' logs give the cause */
    TWO_ENDED = 1 << 4,     /* on a link, so either end may be to blame */
    NO_HEARTBEAT = 1 << 5,  /* played with the heartbeat off, or it would be reported as STUCK */
    FIRST_LINK = 1 << 6,    /* a setting, so it breaks the job's first link */
    ON_ONE_RANK = 1 << 7,   /* needs no peer, so it can strike a job that already hangs */
};

#define SIM_FAULTS(X)                                                                                                  \
    X(NONE, "none", NONE, NULL, RUNS_ON)                                                                               \
    X(COUNT, "count", EXEC, "op_mismatch", DISAGREES)                                                                  \
    X(DTYPE, "dtype", EXEC, "op_mismatch", DISAGREES)                                                                  \
    X(OP, "op", EXEC, "op_mismatch", DISAGREES)                                                                        \
    X(DROPPED_BATCH, "dropped-batch", EXEC, "op_mismatch", DISAGREES)                                                  \
    X(SKIP, "skip", EXEC, "op_mismatch", DISAGREES)                                                                    \
    X(EXTRA, "extra", EXEC, "op_mismatch", DISAGREES)                                                                  \
    X(SEND_COUNT, "send-count", EXEC, "op_mismatch", DISAGREES | TWO_ENDED)                                            \
    X(ROOT, "root", EXEC, "op_mismatch", DISAGREES)                                                                    \
    X(SILENT_REDUCE_OP, "silent-reduce-op", EXEC, "op_mismatch", DISAGREES | RUNS_ON)                                  \
    X(SILENT_DTYPE, "silent-dtype", EXEC, "op_mismatch", DISAGREES | RUNS_ON)                                          \
    X(REORDER, "reorder", EXEC, "deadlock", 0)                                                                         \
    X(LATE, "late", EXEC, "rank_late", NO_HEARTBEAT)                                                                   \
    X(STUCK, "stuck", EXEC, "rank_stuck", TOLD_BY_PEERS | ON_ONE_RANK)                                                 \
    X(EXIT, "exit", EXEC, "rank_exited", TOLD_BY_PEERS | ON_ONE_RANK)                                                  \
    X(SILENT, "silent", EXEC, "rank_silent", NO_HEARTBEAT)                                                             \
    X(AICORE, "aicore", EXEC, "local_error", OWN_ERROR | ON_ONE_RANK)                                                  \
    X(ECC, "ecc", EXEC, "local_error", OWN_ERROR | ON_ONE_RANK)                                                        \
    X(OOM, "oom", EXEC, "local_error", OWN_ERROR | ON_ONE_RANK)                                                        \
    X(SDMA, "sdma", EXEC, "local_error", OWN_ERROR | ON_ONE_RANK)                                                      \
    X(CQE, "cqe", EXEC, "network", TOLD_BY_PEERS | TWO_ENDED)                                                          \
    X(MUTUAL_LOST, "mutual-lost", EXEC, "network", TOLD_BY_PEERS | TWO_ENDED)                                          \
    X(ALL_STUCK, "all-stuck", EXEC, NULL, 0)                                                                           \
    X(LINK_MISMATCH, "link-mismatch", LINK, "op_mismatch", DISAGREES)                                                  \
    X(LINK_SILENT, "link-silent", LINK, "rank_silent", 0)                                                              \
    X(LINK_NETWORK, "link-network", LINK, "network", TWO_ENDED)                                                        \
    X(LINK_PORT, "link-port", LINK, "port_in_use", OWN_ERROR | FIRST_LINK)                                             \
    X(LINK_TLS, "link-tls", LINK, "config", DISAGREES | FIRST_LINK)                                                    \
    X(LINK_CHECK, "link-check", LINK, "op_mismatch", DISAGREES | TOLD_BY_PEERS)                                        \
    X(LINK_BUFFSIZE, "link-buffsize", LINK, "config", DISAGREES | TOLD_BY_PEERS | FIRST_LINK)                          \
    X(LINK_VERSION, "link-version", LINK, "config", DISAGREES | TOLD_BY_PEERS | FIRST_LINK)                            \
    X(INIT_ABSENT, "init-absent", INIT, "rank_silent", 0)                                                              \
    X(INIT_LATE, "init-late", INIT, "rank_late", 0)                                                                    \
    X(INIT_UNREACHABLE, "init-unreachable", INIT, "network", 0)                                                        \
    X(INIT_ENV, "init-env", INIT, "config", OWN_ERROR)                                                                 \
    X(INIT_PORT, "init-port", INIT, "port_in_use", OWN_ERROR)

#define AS_FAULT_ID(id, name, stage, cause, traits) FAULT_##id,
enum { SIM_FAULTS(AS_FAULT_ID) FAULT_KINDS };

typedef struct {
    const char *name;
    const char *cause; /* NULL when there is no culprit */
    sim_stage stage;
    int traits;
} sim_fault_kind;

extern const sim_fault_kind fault_kinds[FAULT_KINDS];

static inline bool fault_is(int fault, int any_of_traits)
{
    return (fault_kinds[fault].traits & any_of_traits) != 0;
}

#endif
