/* From the merged summary to the result. No I/O.
 *
 * Process 0 makes a job and its plan. Every process aligns its share of the plan. Process 0 concludes. */
#ifndef HA_REDUCE_H
#define HA_REDUCE_H

#include "result.h"

/* A lane is a sequence that several members must share: a communicator's collectives, or one direction between two
 * of its ranks. A class is the members of a lane with one fingerprint. Classes of a lane are consecutive. */
#define HA_CLASS_COLUMNS(C)                                                                                            \
    C(INT, lane)                                                                                                       \
    C(INT, owner) /* the MPI process that aligns the lane */                                                           \
    C(INT, holder)                                                                                                     \
    C(HASH, sequence)                                                                                                  \
    C(INT, length)                                                                                                     \
    C(INT, members)                                                                                                    \
    C(INT, host)     /* equal hosts share a clock */                                                                   \
    C(INT, whole)    /* its head survives */                                                                           \
    C(INT, finished) /* its tail is the communicator's end */                                                          \
    C(INT, lossy)    /* its process is known to have lost lines */                                                     \
    C(INT, stalled)  /* its job hung, so that a gap may be more than lost lines */                                     \
    C(INT, shown)    /* 1 if `diff` asked for it, 0 if `diff` asked only for others of its lane */

#define HA_VIEW_COLUMNS(C) C(INT, position) C(INT, context)

#define HA_PLAN_TABLES(T)                                                                                              \
    T(classes, ha_class, HA_CLASS_COLUMNS, "sequences to align")                                                       \
    T(views, ha_view, HA_VIEW_COLUMNS, "one row: the operators to show")

/* A site is a place where a lane's classes differ. Each class that covers it takes a side; `text` is the operator. */
#define HA_SIDE_COLUMNS(C)                                                                                             \
    C(INT, lane)                                                                                                       \
    C(INT, site)                                                                                                       \
    C(INT, class_row)                                                                                                  \
    C(HASH, key)                                                                                                       \
    C(INT, absent) /* it has no operator here; the place is that of its next one */                                    \
    C(INT, position)                                                                                                   \
    C(INT, habit) /* how often its own sequence has this operator */                                                   \
    HA_PLACE_COLUMNS(C)

#define HA_OUTCOME_COLUMNS(C) C(INT, class_row) C(INT, aligned) C(INT, gaps) C(INT, shortfall) C(INT, column)
#define HA_CELL_COLUMNS(C) C(INT, lane) C(INT, step) C(INT, column) C(INT, differs) C(INT, position) HA_PLACE_COLUMNS(C)

#define HA_ALIGNMENT_TABLES(T)                                                                                         \
    T(sides, ha_side, HA_SIDE_COLUMNS, "differences")                                                                  \
    T(outcomes, ha_outcome, HA_OUTCOME_COLUMNS, "how each class aligned")                                              \
    T(cells, ha_view_cell, HA_CELL_COLUMNS, "operators side by side")

HA_PLAN_TABLES(HA_AS_ROW_TYPE)
HA_ALIGNMENT_TABLES(HA_AS_ROW_TYPE)

typedef struct {
    ha_store store;
    HA_PLAN_TABLES(HA_AS_TABLE)
} ha_plan;

typedef struct {
    ha_store store;
    HA_ALIGNMENT_TABLES(HA_AS_TABLE)
} ha_alignment;

/* Release both with ha_store_clear. */
void ha_plan_init(ha_plan *plan);
void ha_alignment_init(ha_alignment *alignment);

typedef struct {
    int64_t since, until;     /* choose the attempt; HA_NONE for no bound */
    const char *inputs;       /* quoted for a shell */
    const char *choice;       /* the options that gave `since` and `until`, quoted for a shell */
    const char *comm;         /* for `diff`; else NULL */
    const GArray *comm_ranks; /* of int64_t, or NULL for all */
    int64_t position, context;
} ha_question;

enum { HA_DEFAULT_CONTEXT = 3 };

typedef struct ha_job ha_job;

/* Works out ranks, attempts and communicators. The summary and the question must outlive the job. Returns NULL if
 * there are no CANN logs, or no attempt in the time asked for. */
ha_job *ha_job_new(ha_summary *summary, const ha_question *question, GError **error);
void ha_job_free(ha_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ha_job, ha_job_free)

/* Lists the lanes with several classes, dealt out to `owners` processes. */
void ha_job_plan(ha_job *job, int owners, ha_plan *plan);

/* Aligns the lanes of `owner`, whose sequences must all be in the table. Linear in their length. */
void ha_align(const ha_plan *plan, int owner, GHashTable *sequences, int threads, ha_alignment *alignment);

/* Takes every owner's alignment, merged. The caller owns the result, which does not refer to the job. */
ha_result *ha_conclude(ha_job *job, ha_alignment *alignment);

#endif
