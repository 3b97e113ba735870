/* Where the waiting ends: ranks that wait for nobody, and have no error to show. */
#include "case.h"

static bool is_idle(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    /* A rank that resumed has had its errors discarded, so its silence says nothing. */
    bool errors_erased =
        self->stall != HA_NONE && ha_job_time(self, rank, rank->log.recovered) > self->stall + HA_AFTER_STALL;
    return !ha_is_waiting(self, rank) && !standing->blamed_in && !standing->exited && !rank->log.partial &&
           !rank->has_twin && !errors_erased;
}

/* Keeps the ranks that some wait points at, unless that leaves none. */
static bool keep_awaited(ha_case *self, GPtrArray *ranks, bool alone)
{
    guint kept = 0;
    HA_FOR (ha_rank, rank, ranks)
        if (alone ? ha_standing_of(self, rank)->awaited_alone : ha_standing_of(self, rank)->awaited_by != NULL)
            ranks->pdata[kept++] = rank;
    if (kept)
        g_ptr_array_set_size(ranks, (gint)kept);
    return kept > 0;
}

static bool is_minority(const ha_case *self, const GPtrArray *ranks)
{
    return ranks->len == 1 || ranks->len * 2 <= self->attempt->collected;
}

static ha_finding *blame_idle(ha_case *self, const GPtrArray *ranks, ha_cause cause)
{
    ha_finding *finding = ha_add_finding(self, HA_FAULT, cause, self->stall);
    ha_suspect_all(self, finding, ranks);
    return finding;
}

/* A rank may also be idle because it waits on the host for one that has failed. So beside another fault, it counts
 * only if some operator waits for it alone. */
static bool narrow_down(ha_case *self, GPtrArray *ranks, bool explained)
{
    return ranks->len && (keep_awaited(self, ranks, explained) || !explained) && is_minority(self, ranks);
}

/* When it issued its first operator after the others had given up; HA_NONE if it did not. */
static int64_t arrival_of(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    const ha_wait *waiter = standing->awaited_by;
    int64_t progress = ha_job_time(self, rank, rank->log.progress);
    if (standing->arrival)
        return standing->arrival->began;
    return waiter && waiter->began != HA_NONE && ha_clock_is_known(self, rank) &&
                   progress > waiter->began + waiter->timeout
               ? progress
               : HA_NONE;
}

void ha_blame_stuck_and_late(ha_case *self)
{
    g_autoptr(GPtrArray) stuck = g_ptr_array_new();
    g_autoptr(GPtrArray) late = g_ptr_array_new();
    HA_FOR (ha_rank, rank, self->attempt->ranks) {
        if (self->hung && is_idle(self, rank) && ha_standing_of(self, rank)->stuck)
            g_ptr_array_add(stuck, rank);
        else if (self->hung && is_idle(self, rank) && arrival_of(self, rank) != HA_NONE)
            g_ptr_array_add(late, rank);
    }
    if (narrow_down(self, stuck, ha_is_explained(self))) {
        ha_finding *finding = blame_idle(self, stuck, HA_RANK_STUCK);
        ha_say(self, finding, "%s alive but stuck outside any operator, while the others waited",
               stuck->len == 1 ? "was" : "were");
        HA_FOR (ha_rank, rank, stuck)
            ha_prove_by_heartbeat(finding, "it was stuck", ha_standing_of(self, rank)->stuck);
    }
    if (narrow_down(self, late, ha_is_explained(self))) {
        ha_finding *finding = blame_idle(self, late, HA_RANK_LATE);
        const ha_standing *standing = ha_standing_of(self, late->pdata[0]);
        const ha_wait *waiter = standing->awaited_by;
        ha_say(self, finding, "arrived %" PRId64 " s after the others, who wait only %" PRId64 " s",
               (arrival_of(self, late->pdata[0]) - (waiter ? waiter->began : self->stall)) / HA_SECOND,
               (waiter ? waiter->timeout : self->timeout) / HA_SECOND);
        if (standing->arrival)
            ha_prove_by_event(finding, late->pdata[0], "it came late", standing->arrival->event);
    }
}

GPtrArray *ha_silent_ranks(ha_case *self)
{
    GPtrArray *silent = g_ptr_array_new();
    for (int lapsed = 0; lapsed < 2 && !silent->len; lapsed++) {
        HA_FOR (ha_rank, rank, self->attempt->ranks) {
            const ha_standing *standing = ha_standing_of(self, rank);
            if (rank->collected && rank->members->len && !standing->own_error &&
                (lapsed ? standing->lapsed : is_idle(self, rank)))
                g_ptr_array_add(silent, rank);
        }
    }
    return silent;
}

static bool has_link_to_unknown(const ha_case *self)
{
    HA_FOR (ha_wait, wait, self->waits)
        if (wait->kind == HA_IN_LINK && wait->peer_rank != HA_NONE && !wait->peer)
            return true;
    return false;
}

/* Silence proves something only where waiting would have left lines, or where a wait points at just one rank. */
void ha_blame_silence(ha_case *self)
{
    g_autoptr(GPtrArray) silent = ha_silent_ranks(self);
    guint all = silent->len;
    bool awaited = keep_awaited(self, silent, false);
    bool rest_wait = all == 1 ? self->attempt->collected > 1 : all * 4 <= self->attempt->collected;
    bool proven = awaited ? silent->len == 1 || (rest_wait && (self->reports_waits || silent->len == all))
                          : all && rest_wait && self->reports_waits && !self->attempt->not_collected &&
                                !has_link_to_unknown(self);
    if (!proven)
        return;
    const ha_rank *first = silent->pdata[0];
    ha_say(self, blame_idle(self, silent, HA_RANK_SILENT), "%s",
           ha_standing_of(self, first)->lapsed ? "stopped reporting its wait long before the others"
           : first->log.finished != HA_NONE
               ? "destroyed its communicators while the others still waited for it"
               : "logged no error and no wait while the others waited for it, and nothing says why");
}

/* Among several ranks without logs, the one that is awaited may itself be waiting for another. */
void ha_blame_absentees(ha_case *self)
{
    if (self->attempt->not_collected != 1 || self->job->summary->unread->len)
        return;
    HA_FOR (ha_rank, rank, self->attempt->ranks) {
        if (!rank->collected && ha_standing_of(self, rank)->awaited_by) {
            ha_finding *finding = blame_idle(self, &(GPtrArray){(void **)&rank, 1}, HA_RANK_SILENT);
            ha_say(self, finding, "is the one that the others waited for, and its logs were not collected");
            finding->next_step = "Collect that rank's plog and console log, and check whether its host is up.";
            return;
        }
    }
}
