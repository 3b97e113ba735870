/* The working state of one diagnosis. Times here are on one reference clock unless they are an event's own. */
#ifndef HA_CASE_H
#define HA_CASE_H

#include <inttypes.h>

#include "adjacency.h"
#include "diagnose.h"

/* How far from the stall an event may lie and still be its cause. */
#define HA_BEFORE_STALL (300 * HA_SECOND)
#define HA_AFTER_STALL (150 * HA_SECOND)
#define HA_LOST_AFTER (30 * HA_SECOND)
#define HA_SAME_MOMENT (60 * HA_SECOND)
#define HA_LAST_BREATH (5 * HA_SECOND) /* for which a dying process may still log */

typedef enum { HA_IN_INIT, HA_IN_LINK, HA_IN_COLLECTIVE, HA_IN_TRANSFER, HA_ON_DEVICE } ha_wait_kind;

typedef struct {
    ha_wait_kind kind;
    ha_rank *who;
    ha_comm *comm; /* may be NULL */
    ha_rank *peer; /* of a link or transfer, if known */
    int64_t peer_rank;
    ha_op op;
    int64_t index, counter; /* indexes compare only within one counter */
    int64_t began, issued, ended, timeout;
    const ha_event *event;
    int node; /* of its operator in the graph, or HA_NONE */
} ha_wait;

/* One heartbeat event, however many relayed it. */
typedef struct {
    ha_beat_status status;
    ha_rank *subject, *informer; /* the informer may be NULL */
    const ha_rank *observer;
    const ha_beat *line;
    int64_t time; /* HA_NONE if HCCL tied it to the stall */
} ha_heartbeat;

typedef struct {
    GPtrArray *waits; /* NULL if it has none */
    const ha_event *own_error;
    bool lapsed; /* it stopped reporting its wait long before the others */
    bool timed_out, exited, is_candidate;
    const ha_wait *awaited_by; /* the earliest wait with an edge to it */
    bool awaited_alone;        /* some wait is for it and nobody else */
    const ha_wait *arrival;    /* its own wait, if that began after the others had given up */
    const ha_heartbeat *lost, *stuck;
    ha_finding *blamed_in, *last_named_in;
} ha_standing;

/* A node of the wait-for graph after those of the ranks: the members that are in one operator, or in one init. */
typedef struct {
    ha_comm *comm;
    GPtrArray *waits;
    const ha_wait *first;
    int64_t absent, missing; /* members not in it: with logs, and without */
    bool has_successor;      /* other members are in a later operator */
} ha_meeting;

typedef struct {
    ha_job *job;
    ha_attempt *attempt;
    ha_store *text;
    int64_t *clock_errors; /* per host; HA_UNKNOWN_CLOCK if nothing relates it to the others */
    int64_t clock_doubt;   /* how far off they may still be */
    GPtrArray *waits;
    GArray *heartbeats; /* of ha_heartbeat, by time */
    GPtrArray *standings;
    GArray *ballots;    /* differences.c's own */
    bool hung;          /* some rank waits */
    bool reports_waits; /* this job's ranks log `report timeout`, so one that does not is not waiting */
    int64_t stall, timeout;
    int64_t last_progress; /* of most ranks; INT64_MAX if they ended in good order */
    int64_t idle_since; /* with nobody waiting: the first STUCK that nothing followed, after which all is tear-down */

    int rank_nodes;
    GArray *meetings; /* of ha_meeting */
    GArray *edges;
    ha_adjacency forward, backward;
} ha_case;

#define HA_UNKNOWN_CLOCK INT64_MIN

ha_standing *ha_standing_of(ha_case *self, const ha_rank *rank);
bool ha_is_waiting(ha_case *self, const ha_rank *rank);
ha_comm *ha_comm_of_event(const ha_rank *rank, const ha_event *event);
/* The other end, by its rank in `comm` or by the address in the event; NULL if it cannot be said. */
ha_rank *ha_peer_of(ha_case *self, const ha_rank *rank, const ha_comm *comm, int64_t comm_rank, const ha_event *event);
const ha_event *ha_first_event(const ha_rank *rank, ha_event_kind kind);

/* Errors that found no run log, in a job that has all its ranks, may be those of any attempt. */
bool ha_may_be_of_other_attempt(const ha_case *self, const ha_rank *rank);

/* clocks.c */
void ha_calibrate_by_inits(ha_case *self);
/* Takes the waits, which are still on their own hosts' clocks, to the reference clock. */
void ha_calibrate_by_waits(ha_case *self);
bool ha_clock_is_known(const ha_case *self, const ha_rank *rank);
int64_t ha_job_time(const ha_case *self, const ha_rank *rank, int64_t time);
bool ha_is_at_stall(const ha_case *self, int64_t time, int64_t after);

/* waits.c, stall.c, heartbeats.c */
void ha_collect_waits(ha_case *self);
void ha_date_stall(ha_case *self);
void ha_collect_heartbeats(ha_case *self);
/* Whether most ranks showed no life after a time on the reference clock. */
static inline bool ha_nothing_followed(const ha_case *self, int64_t time)
{
    return time == HA_NONE ? self->last_progress != INT64_MAX : time >= self->last_progress;
}
/* Whether the process did useful work, or ended in good order, well after `time` on its own clock. */
bool ha_outlived(const ha_rank *rank, int64_t time);

/* graph.c */
void ha_build_graph(ha_case *self);
static inline ha_meeting *ha_meeting_at(const ha_case *self, int node)
{
    return HA_AT(ha_meeting, self->meetings, node - self->rank_nodes);
}

/* Each of these adds the findings of one kind of evidence. diagnose.c says in which order, and why. */
void ha_blame_configuration(ha_case *self);
void ha_blame_own_errors(ha_case *self);
void ha_blame_failed_checks(ha_case *self);
void ha_blame_link_settings(ha_case *self);
void ha_blame_exits(ha_case *self);
void ha_blame_transfer_errors(ha_case *self);
void ha_blame_network(ha_case *self);
void ha_blame_disagreements(ha_case *self);
void ha_blame_changed_operators(ha_case *self);
void ha_blame_init_stragglers(ha_case *self);
void ha_blame_stuck_and_late(ha_case *self);
void ha_blame_closed_cycles(ha_case *self);
void ha_blame_init_absentees(ha_case *self);
void ha_blame_silence(ha_case *self);
void ha_blame_open_cycles(ha_case *self);
void ha_blame_gaps(ha_case *self);
void ha_blame_failed_probes(ha_case *self);
void ha_blame_laggards(ha_case *self);
void ha_blame_absentees(ha_case *self);
void ha_explain_the_rest(ha_case *self);
void ha_withdraw_if_tangled(ha_case *self);
void ha_add_notes(ha_case *self);

void ha_count_ballots(ha_case *self);
/* Adds what the operator lines say to a mismatch found in failure reports. */
void ha_sharpen_mismatch(ha_case *self, ha_finding *finding);
/* Whether the rank left out an operator that the others issued on `comm`, and went on. */
bool ha_skipped_operator(ha_case *self, const ha_rank *rank, const ha_comm *comm);
/* Blames the minority if the waits are in different operators. Returns the finding, or NULL if they agree. */
ha_finding *ha_vote_on_operators(ha_case *self, const GPtrArray *waits, ha_stage stage);
/* Whether the waits are in links, and a setting that must match varies in the logs but is not known for each end. */
bool ha_link_settings_may_differ(const ha_case *self, const GPtrArray *waits);
/* Ranks with logs that neither wait nor fail. The caller frees the array. */
GPtrArray *ha_silent_ranks(ha_case *self);
/* Blames the network for link probes that one of `ranks`, or any rank, did not answer. NULL if there are none. */
ha_finding *ha_blame_probes_among(ha_case *self, GHashTable *ranks);

/* Two ranks that complain of each other. The second may be NULL. */
typedef struct {
    ha_rank *ends[2];
} ha_pair;
void ha_add_pair(GArray *pairs, ha_rank *a, ha_rank *b);
/* The rank that the pairs have in common; else their ends on the one host that they have in common; else all ends. */
GPtrArray *ha_common_ends(const GArray *pairs);

/* chain.c, timeline.c */
void ha_trace_victims(ha_case *self);
void ha_describe_ranks(ha_case *self);
void ha_build_timeline(ha_case *self);

/* findings.c */
ha_finding *ha_add_finding(ha_case *self, const char *verdict, ha_cause cause, int64_t time);
/* Ranks that fail in the same way at the same moment make one finding, which is added if need be. */
ha_finding *ha_finding_like(ha_case *self, ha_cause cause, const char *label, int64_t time);
ha_finding *ha_blame_for_event(ha_case *self, ha_rank *rank, ha_cause cause, const char *label, const ha_event *event);
/* Gives the findings from `first` on that have no summary one made of the verb and their label. */
void ha_say_labels(ha_case *self, guint first, const char *verb);
void ha_free_finding(void *finding);
void ha_suspect(ha_case *self, ha_finding *finding, ha_rank *rank);
void ha_suspect_all(ha_case *self, ha_finding *finding, const GPtrArray *ranks);
void ha_acquit_suspects(ha_case *self, ha_finding *finding);
bool ha_any_blamed(ha_case *self, const GPtrArray *ranks);
/* Whether a fault has been found that accounts for the hang. */
bool ha_is_explained(const ha_case *self);
void ha_prove(ha_finding *finding, const ha_rank *who, const char *shows, int64_t time, const char *file, int64_t line,
              const char *text);
void ha_prove_by_event(ha_finding *finding, const ha_rank *who, const char *shows, const ha_event *event);
void ha_prove_by_heartbeat(ha_finding *finding, const char *shows, const ha_heartbeat *heartbeat);
/* "Rank 3" or "Ranks 3-5", and in lower case. */
const char *ha_name_ranks(const ha_case *self, const GPtrArray *ranks, bool capital);
const char *ha_name_rank(const ha_case *self, const ha_rank *rank, bool capital);
/* Sets the summary to the suspects' names followed by the predicate. */
void ha_say(ha_case *self, ha_finding *finding, const char *predicate, ...) G_GNUC_PRINTF(3, 4);

ha_stage ha_stage_of(const ha_wait *wait);

/* console.c */
bool ha_has_traceback(const ha_case *self, const ha_rank *rank);
void ha_prove_by_console(const ha_case *self, ha_finding *finding);

#endif
