/* Errors of a rank's own device or code. */
#include "case.h"

/* An error on a rank that went on to wait with the others, or that came with the tear-down, caused nothing. */
static bool may_have_caused_stall(ha_case *self, const ha_rank *rank, const ha_event *error)
{
    int64_t time = ha_job_time(self, rank, error->time);
    if (!self->hung || !ha_clock_is_known(self, rank) || ha_is_at_stall(self, time, HA_BEFORE_STALL))
        return true;
    return time < self->stall && !ha_is_waiting(self, rank);
}

/* Frameworks survive failed allocations and other errors, so one counts only as the last thing a rank did. */
static const ha_event *fatal_soft_error(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    const ha_event *found = NULL;
    if (ha_is_waiting(self, rank) || standing->arrival || (!self->hung && !standing->lost))
        return NULL;
    HA_FOR (ha_event, event, rank->events) {
        int64_t time = ha_job_time(self, rank, event->time);
        bool pointed_at = standing->awaited_by || standing->lost || (self->reports_waits && !ha_is_orphan(rank));
        bool died_of_it = standing->lost && event->kind == HA_EV_MEMORY &&
                          (ha_clock_is_known(self, rank) ? ABS(standing->lost->time - time) < HA_AFTER_STALL
                                                         : rank->log.last_time < event->time + HA_LAST_BREATH);
        bool timely = died_of_it ||
                      (self->hung && (!ha_clock_is_known(self, rank) || ha_is_at_stall(self, time, HA_SAME_MOMENT)));
        if ((event->kind == HA_EV_MEMORY || (event->kind == HA_EV_ERROR && self->hung)) && pointed_at && timely &&
            rank->log.progress < event->time + HA_LAST_BREATH && (!found || event->kind <= found->kind))
            found = event;
    }
    return found;
}

void ha_blame_own_errors(ha_case *self)
{
    guint first = self->attempt->findings->len;
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        const ha_event *error = ha_standing_of(self, rank)->own_error;
        if (ha_standing_of(self, rank)->blamed_in || (error && error->kind != HA_EV_OWN_ERROR) ||
            ha_may_be_of_other_attempt(self, rank))
            continue;
        error = error && may_have_caused_stall(self, rank, error) ? error : fatal_soft_error(self, rank);
        if (error && (error->kind != HA_EV_ERROR || !ha_is_explained(self)))
            ha_blame_for_event(self, rank, HA_LOCAL_ERROR,
                               error->kind == HA_EV_ERROR ? "an error that no rule knows" : error->name, error);
    }
    ha_say_labels(self, first, "failed first, with its own error: ");
}

/* A transfer also fails when its other end has died or has a fault. */
void ha_blame_transfer_errors(ha_case *self)
{
    enum { MOST_BELIEVABLE = 2 };
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        const ha_event *error = ha_standing_of(self, rank)->own_error;
        if (error && error->kind != HA_EV_OWN_ERROR && !strstr(error->name, "remote") &&
            may_have_caused_stall(self, rank, error))
            g_ptr_array_add(failed, rank);
    }
    guint first = self->attempt->findings->len;
    bool explained = ha_is_explained(self);
    HA_FOR (ha_rank, rank, failed) {
        const ha_standing *standing = ha_standing_of(self, rank);
        bool near_culprit = false;
        HA_FOR (ha_finding, finding, self->attempt->findings)
            near_culprit |=
                explained && ABS(finding->time - ha_job_time(self, rank, standing->own_error->time)) < HA_SAME_MOMENT;
        if (failed->len <= MOST_BELIEVABLE && !near_culprit && !standing->blamed_in)
            ha_blame_for_event(self, rank, HA_LOCAL_ERROR, "SDMA error", standing->own_error)->next_step =
                "Check for a communicator destroyed with work pending, a buffer smaller than its count, and ECC or link faults on this card.";
    }
    ha_say_labels(self, first, "failed first, with its own error: ");
}
