/* What is wrong, or missing, where no cause can be named. */
#include "case.h"

enum { MOST_CANDIDATES = 4096 };

static const char switch_on_operator_log[] =
    "Rerun with HCCL_ENTRY_LOG_ENABLE=1 and HCCL_DIAGNOSE_ENABLE=1, and keep every node's run and debug logs.";

static ha_finding *add_open_question(ha_case *self, const GPtrArray *candidates, int64_t time, const char *next_step)
{
    ha_finding *finding = ha_add_finding(self, HA_UNDECIDED, HA_NO_CAUSE, time);
    for (guint i = 0; candidates && i < MIN(candidates->len, MOST_CANDIDATES); i++)
        ha_suspect(self, finding, candidates->pdata[i]);
    finding->next_step = next_step;
    return finding;
}

/* A collective that every member is in, where the ranks that they wait for end in a wait on their own stream. */
static void add_ends_of_remote_waits(ha_case *self, GPtrArray *candidates)
{
    HA_EACH (ha_meeting, meeting, self->meetings) {
        guint remote = 0;
        HA_FOR (ha_wait, wait, meeting->waits)
            remote += wait->peer_rank != HA_NONE;
        HA_FOR (ha_wait, wait, meeting->waits)
            if (meeting->first && !meeting->absent && !meeting->missing &&
                (wait->peer_rank == HA_NONE || remote == meeting->waits->len))
                g_ptr_array_add(candidates, wait->who);
    }
}

static void explain_hang(ha_case *self)
{
    g_autoptr(GPtrArray) candidates = ha_silent_ranks(self);
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        if (rank->log.partial || ha_standing_of(self, rank)->own_error ||
            (!rank->collected && ha_standing_of(self, rank)->awaited_by))
            g_ptr_array_add(candidates, rank);
    const char *reason = "several ranks are silent or have no logs, and nothing singles one out";
    if (!candidates->len && self->attempt->not_collected) {
        reason = "every rank that has logs was waiting too";
    } else if (!candidates->len) {
        add_ends_of_remote_waits(self, candidates);
        reason = candidates->len ? "the members of the first blocked operator agree in all that their reports show"
                                 : "every rank was waiting, and the logs do not say for whom";
    }
    const ha_wait *first = self->waits->pdata[0];
    HA_FOR (ha_wait, wait, self->waits)
        first = wait->began == self->stall ? wait : first;
    ha_finding *finding = add_open_question(self, candidates, self->stall,
                                            self->attempt->not_collected
                                                ? "Collect the logs of the ranks that have none, and audit again."
                                                : switch_on_operator_log);
    finding->comm = first->comm;
    finding->summary =
        ha_format(self->text, "The job hung in its %s stage, but %s.", ha_stage_names[ha_stage_of(first)], reason);
    ha_prove_by_event(finding, first->who, "the first wait", first->event);
}

static void explain_heartbeats(ha_case *self)
{
    for (int status = 0; status < HA_BEAT_KINDS; status++) {
        ha_finding *finding = NULL;
        HA_EACH (ha_heartbeat, heartbeat, self->heartbeats) {
            if ((int)heartbeat->status != status || (!finding && !ha_nothing_followed(self, heartbeat->time)))
                continue;
            finding = finding ? finding : add_open_question(self, NULL, heartbeat->time, switch_on_operator_log);
            ha_suspect(self, finding, heartbeat->subject);
            if (finding->proofs->len < 3)
                ha_prove_by_heartbeat(finding, "the heartbeat event", heartbeat);
        }
        if (finding) {
            ha_say(self, finding, "had heartbeat status %s and nothing followed, but no rank is shown waiting",
                   ha_beat_names[status]);
            finding->next_step = "Read their console logs. If the job still hangs, take a stack on each (py-spy dump).";
        }
    }
}

static void explain_errors(ha_case *self)
{
    ha_finding *finding = NULL;
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        HA_FOR (ha_event, event, rank->events) {
            bool survived =
                MAX(rank->log.progress, rank->log.finished) > event->time + HA_SECOND || rank->log.finished != HA_NONE;
            survived |= ha_is_orphan(rank) && !ha_nothing_followed(self, event->time);
            if (event->kind == HA_EV_WAITING ||
                (survived && event->kind != HA_EV_TASK && !ha_same(event->name, "HCCL")) ||
                ha_outlived(rank, event->time))
                continue;
            finding =
                finding ? finding
                        : add_open_question(
                              self, NULL, ha_job_time(self, rank, event->time),
                              "Read these errors. If they are harmless at your site, add an ignore rule with --rules.");
            ha_suspect(self, finding, rank);
            if (finding->proofs->len < 4)
                ha_prove_by_event(finding, rank, "an error", event);
        }
    }
    if (finding)
        ha_say(self, finding, "logged errors, and the logs show neither a hang nor that the job went on");
}

void ha_explain_the_rest(ha_case *self)
{
    if (self->hung && !ha_is_explained(self)) {
        explain_hang(self);
    } else if (!ha_is_explained(self)) {
        explain_errors(self);
        explain_heartbeats(self);
    }
    if (self->attempt->not_collected > 0)
        add_open_question(self, NULL, HA_NONE, "Collect the logs of every node, and audit again.")->summary = ha_format(
            self->text, "The logs of %" PRId64 " of the job's ranks were not collected.", self->attempt->not_collected);
    const GArray *unread = self->job->summary->unread;
    if (unread->len)
        add_open_question(self, NULL, HA_NONE, "Copy those files again, or fix their permissions, and audit again.")
            ->summary = ha_format(self->text, "%u of the input files could not be read in full.", unread->len);
}
