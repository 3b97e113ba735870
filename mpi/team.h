/* The processes that work on one audit, and how bytes move between them. A team of one makes no MPI call.
 *
 * All functions that take a team are collective: every member calls them, in the same order. */
#ifndef HA_TEAM_H
#define HA_TEAM_H

#include "table.h"

typedef struct {
    int rank, size;
    int rounds;             /* of the deepest reduction so far */
    int64_t bytes_received; /* by this process */
} ha_team;

#define HA_ALONE ((ha_team){.size = 1})

/* Starts MPI if a launcher started us. Fails if Slurm started several copies that cannot talk to each other. */
bool ha_team_start(ha_team *team, GError **error);
void ha_team_finish(void);

/* Ends every process at once. Not collective. */
G_GNUC_NORETURN void ha_team_abort(int status);

double ha_team_clock(void);

/* Merges a message into `into`. It returns false if the message is malformed. */
typedef bool ha_merger(void *into, ha_wire *message);

/* Brings every process's store to process 0 up a binomial tree, in ceil(log2 P) rounds, holding one message at a
 * time. `merge` is given `store`; NULL appends the rows. Others' stores are left part-merged. */
void ha_team_reduce(ha_team *team, ha_store *store, ha_merger *merge);

/* Appends process 0's rows to everyone else's store. */
void ha_team_broadcast(ha_team *team, ha_store *store);

/* Leaves every process with the rows of all, in the same order. */
void ha_team_share(ha_team *team, ha_store *store);

/* Sends `outgoing[p]` to each p where it is not NULL, and merges a message from each p where `expected[p]` is set. */
void ha_team_exchange(ha_team *team, GString *const *outgoing, const bool *expected, ha_merger *merge, void *into);

/* Whether no process has an error. If one has, all are left with the first one's. */
bool ha_team_agree(ha_team *team, GError **error);

#endif
