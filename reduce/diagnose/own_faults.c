/* Faults that a rank's own log, or the heartbeat, pins on it: errors, configuration and exits. */
#include "case.h"

#define SAME_MOMENT (60 * HA_SECOND)
#define LAST_BREATH (5 * HA_SECOND)

/* Ranks that fail in the same way at the same moment make one finding. */
static ha_finding *finding_like(ha_case *self, ha_cause cause, const char *label, int64_t time)
{
    enum { LOOK_BACK = 32 };
    const GPtrArray *findings = self->attempt->findings;
    for (guint i = findings->len; i-- && i + LOOK_BACK >= findings->len;) {
        ha_finding *finding = findings->pdata[i];
        if (finding->cause == cause && ha_same(finding->label, label) &&
            (cause == HA_CONFIG || ABS(finding->time - time) < SAME_MOMENT)) {
            finding->time = ha_least(finding->time, time);
            return finding;
        }
    }
    ha_finding *finding = ha_add_finding(self, HA_FAULT, cause, time);
    finding->label = label;
    return finding;
}

static ha_finding *blame_for_event(ha_case *self, ha_rank *rank, ha_cause cause, const char *label,
                                   const ha_event *event)
{
    ha_finding *finding = finding_like(self, cause, label, ha_job_time(self, rank, event->time));
    ha_suspect(self, finding, rank);
    ha_prove_by_event(finding, rank, "its own error", event);
    return finding;
}

/* Completes the findings of a cause that were added from `first` on. */
static void say_labels(ha_case *self, guint first, const char *verb)
{
    for (guint i = first; i < self->attempt->findings->len; i++) {
        ha_finding *finding = self->attempt->findings->pdata[i];
        if (!finding->summary)
            ha_say(self, finding, "%s%s", verb, finding->label);
    }
}

/* Adds the ranks in a list of SERVER/NUMBER items, where the number is a device or else a rank. */
static void add_listed(ha_case *self, const char *list, bool by_rank, const ha_comm *comm, GPtrArray *ranks)
{
    g_auto(GStrv) items = g_strsplit_set(list ? list : "", "[];, ", -1);
    for (char **item = items; *item; item++) {
        char *slash = strrchr(*item, '/');
        if (!slash)
            continue;
        *slash = '\0';
        int64_t number = g_ascii_strtoll(slash + 1, NULL, 10);
        ha_rank *rank = by_rank ? ha_rank_in_comm(self->job, self->attempt, comm, number)
                                : ha_rank_at_address(self->job, self->attempt, ha_keep(self->text, *item), number);
        if (rank)
            g_ptr_array_add(ranks, rank);
    }
}

/* Every rank may log a cluster-wide check. The culprit is in its text, or unknown. */
static void blame_cluster_check(ha_case *self, const ha_rank *logger, const ha_event *event)
{
    ha_comm *comm = logger->members->len ? ((ha_member *)logger->members->pdata[logger->members->len - 1])->comm : NULL;
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    add_listed(self, event->value, event->tag != NULL, comm, named);
    add_listed(self, event->other_value, false, comm, others);
    const int64_t numbers[] = {event->peer, event->index};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        ha_rank *rank = ha_rank_in_comm(self->job, self->attempt, comm, numbers[i]);
        if (rank)
            g_ptr_array_add(named, rank);
    }
    ha_finding *finding = finding_like(self, HA_CONFIG, event->name, ha_job_time(self, logger, event->time));
    finding->stage = HA_INIT;
    finding->comm = comm;
    if (!others->len || named->len <= others->len)
        ha_suspect_all(self, finding, named);
    if (others->len && others->len <= named->len)
        ha_suspect_all(self, finding, others);
    ha_prove_by_event(finding, logger, "the failed check", event);
    finding->summary = ha_format(self->text, "A cluster-wide check failed: %s. It names %s.", event->name,
                                 finding->suspects->len ? ha_name_ranks(self, finding->suspects, false) : "no rank");
}

/* The socket's type tells the stage, whatever the line's keywords say. The old line gives neither type nor port. */
static void blame_port(ha_case *self, ha_rank *rank, const ha_event *event)
{
    enum { HOST_SOCKET = 2 };
    bool on_host = event->index == HOST_SOCKET;
    const char *label = event->value ? ha_format(self->text, "could not listen on %s port %s: it is in use",
                                                 on_host ? "host" : "device", event->value)
                                     : "could not listen on its port: it is in use";
    blame_for_event(self, rank, HA_PORT_IN_USE, label, event)->stage = !event->value ? HA_NO_STAGE
                                                                       : on_host     ? HA_INIT
                                                                                     : HA_LINK;
}

/* Errors that found no run log in a job that has all its ranks may be those of any attempt. */
static bool may_be_of_other_attempt(const ha_case *self, const ha_rank *rank)
{
    const ha_comm *world = self->attempt->world;
    return self->job->attempts->len > 1 && ha_is_orphan(rank) && !rank->members->len && world &&
           world->members->len == world->size;
}

void ha_blame_configuration(ha_case *self)
{
    guint first = self->attempt->findings->len;
    g_autoptr(GHashTable) checks_seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        HA_FOR (ha_event, event, rank->events) {
            if (event->kind == HA_EV_CLUSTER_CONFIG && g_hash_table_add(checks_seen, (void *)event->name))
                blame_cluster_check(self, rank, event);
            if ((event->kind != HA_EV_OWN_CONFIG && event->kind != HA_EV_PORT) || ha_outlived(rank, event->time) ||
                ha_standing_of(self, rank)->blamed_in || may_be_of_other_attempt(self, rank))
                continue;
            if (event->kind == HA_EV_PORT)
                blame_port(self, rank, event);
            else
                blame_for_event(self, rank, HA_CONFIG,
                                ha_format(self->text, "could not start: %s%s%s", event->name, event->value ? ": " : "",
                                          event->value ? event->value : ""),
                                event)
                    ->stage = HA_INIT;
        }
    }
    say_labels(self, first, "");
}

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
                                                         : rank->log.last_time < event->time + LAST_BREATH);
        bool timely =
            died_of_it || (self->hung && (!ha_clock_is_known(self, rank) || ha_is_at_stall(self, time, SAME_MOMENT)));
        if ((event->kind == HA_EV_MEMORY || (event->kind == HA_EV_ERROR && self->hung)) && pointed_at && timely &&
            rank->log.progress < event->time + LAST_BREATH && (!found || event->kind <= found->kind))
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
            may_be_of_other_attempt(self, rank))
            continue;
        error = error && may_have_caused_stall(self, rank, error) ? error : fatal_soft_error(self, rank);
        if (error && (error->kind != HA_EV_ERROR || !ha_is_explained(self)))
            blame_for_event(self, rank, HA_LOCAL_ERROR,
                            error->kind == HA_EV_ERROR ? "an error that no rule knows" : error->name, error);
    }
    say_labels(self, first, "failed first, with its own error: ");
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
                explained && ABS(finding->time - ha_job_time(self, rank, standing->own_error->time)) < SAME_MOMENT;
        if (failed->len <= MOST_BELIEVABLE && !near_culprit && !standing->blamed_in)
            blame_for_event(self, rank, HA_LOCAL_ERROR, "SDMA error", standing->own_error)->next_step =
                "Check for a communicator destroyed with work pending, a buffer smaller than its count, and ECC or link faults on this card.";
    }
    say_labels(self, first, "failed first, with its own error: ");
}

static bool has_exited(ha_case *self, const ha_rank *rank)
{
    const ha_standing *standing = ha_standing_of(self, rank);
    if (!standing->lost || ha_is_waiting(self, rank) || standing->arrival || standing->stuck || rank->log.partial)
        return false;
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        if (heartbeat->informer == rank && heartbeat->status == HA_BEAT_LOST && standing->lost->time != HA_NONE &&
            heartbeat->time > standing->lost->time - LAST_BREATH &&
            heartbeat->time < standing->lost->time + HA_BEFORE_STALL)
            return false;
    return !ha_clock_is_known(self, rank) || standing->lost->time == HA_NONE ||
           ha_job_time(self, rank, rank->log.last_time) <= standing->lost->time + LAST_BREATH + self->clock_doubt;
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
        if (standing->exited && !standing->blamed_in && !standing->own_error)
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
        int64_t end_of_job = earlier && earlier->stage < HA_EXEC ? earlier->time + SAME_MOMENT
                             : self->hung && self->stall != HA_NONE
                                 ? self->stall + self->timeout - LAST_BREATH - self->clock_doubt / 2
                                 : INT64_MAX;
        if (!ha_standing_of(self, rank)->awaited_alone && lost->time - HA_LOST_AFTER > end_of_job)
            continue;
        ha_finding *finding = finding_like(
            self, HA_RANK_EXITED,
            rank->collected ? "exited: heartbeat lost at the stall, and no log line afterwards"
                            : "exited or was cut off: heartbeat lost at the stall, and no logs were collected",
            lost->time == HA_NONE ? self->stall : lost->time - HA_LOST_AFTER);
        ha_suspect(self, finding, rank);
        ha_prove_by_heartbeat(finding, ha_format(self->text, "%s was lost", ha_name_rank(self, rank, false)), lost);
    }
    say_labels(self, first, "");
}
