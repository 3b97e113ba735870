/* Ranks that the heartbeat lost, and that logged nothing afterwards. */
#include "case.h"

static bool has_exited(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    if (!standing->lost || ha_is_waiting(self, rank) || standing->arrival || standing->stuck || rank->log.partial)
        return false;
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        if (heartbeat->informer == rank && heartbeat->status == HA_BEAT_LOST && standing->lost->time != HA_NONE &&
            heartbeat->time > standing->lost->time - HA_LAST_BREATH &&
            heartbeat->time < standing->lost->time + HA_BEFORE_STALL)
            return false;
    return !ha_clock_is_known(self, rank) || standing->lost->time == HA_NONE ||
           ha_job_time(self, rank, rank->log.last_time) <= standing->lost->time + HA_LAST_BREATH + self->clock_doubt;
}

/* With every rank's logs at hand, an address that none of them gives may be that of one that is already blamed. */
static bool may_be_blamed_already(ha_case *self, const ha_rank *rank)
{
    if (rank->collected || self->attempt->not_collected > 0)
        return false;
    HA_FOR (ha_finding, finding, self->attempt->findings)
        HA_FOR (ha_rank, blamed, finding->suspects)
            if (blamed->collected && !blamed->log.server)
                return true;
    return false;
}

void ha_blame_exits(ha_case *self)
{
    if (!self->hung && self->stall == HA_NONE)
        return;
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GHashTable) hosts_with_cause = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_rank, rank, self->attempt->ranks) {
        ha_standing *standing = ha_standing_of(self, rank);
        standing->exited = has_exited(self, rank);
        if (standing->exited && !standing->blamed_in && !standing->own_error && !may_be_blamed_already(self, rank))
            g_ptr_array_add(gone, rank);
        if (rank->collected &&
            (standing->blamed_in || (standing->exited && (standing->own_error || ha_has_traceback(self, rank)))))
            g_hash_table_add(hosts_with_cause, GINT_TO_POINTER(rank->host));
    }
    g_autoptr(GHashTable) gone_by_host = ha_lists_new();
    HA_FOR (ha_rank, rank, gone)
        g_ptr_array_add(ha_list_at(gone_by_host, GINT_TO_POINTER(rank->host)), rank);
    guint first = self->attempt->findings->len;
    HA_FOR (ha_rank, rank, gone) {
        /* When one rank fails, its launcher ends the others on that host. */
        if (g_hash_table_contains(hosts_with_cause, GINT_TO_POINTER(rank->host)) && !ha_has_traceback(self, rank) &&
            ha_list_at(gone_by_host, GINT_TO_POINTER(rank->host))->len > 1)
            continue;
        const ha_heartbeat *lost = ha_standing_of(self, rank)->lost;
        /* A failed init or link ends the job at once, so a later exit that held up nobody is the tear-down. */
        const ha_finding *earlier = first > 0 ? self->attempt->findings->pdata[0] : NULL;
        int64_t end_of_job = earlier && earlier->stage < HA_EXEC ? earlier->time + HA_SAME_MOMENT
                             : self->hung && self->stall != HA_NONE
                                 ? self->stall + self->timeout - HA_LAST_BREATH - self->clock_doubt / 2
                                 : INT64_MAX;
        if (!ha_standing_of(self, rank)->awaited_alone && lost->time - HA_LOST_AFTER > end_of_job)
            continue;
        ha_finding *finding = ha_finding_like(
            self, HA_RANK_EXITED,
            rank->collected ? "exited: heartbeat lost at the stall, and no log line afterwards"
                            : "exited or was cut off: heartbeat lost at the stall, and no logs were collected",
            lost->time == HA_NONE ? self->stall : lost->time - HA_LOST_AFTER);
        ha_suspect(self, finding, rank);
        ha_prove_by_heartbeat(finding, ha_format(self->text, "%s was lost", ha_name_rank(self, rank, false)), lost);
    }
    ha_say_labels(self, first, "");
}
