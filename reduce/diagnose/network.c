/* Packets that got no reply, heartbeats lost between live ranks, and link probes that failed. */
#include "case.h"

static ha_rank *cqe_peer(ha_case *self, const ha_event *cqe)
{
    if (cqe->peer_server)
        return ha_rank_at_address(self->job, self->attempt, cqe->peer_server, cqe->peer_device);
    return cqe->value ? g_hash_table_lookup(self->attempt->by_address, ha_key(cqe->value, 0, HA_BY_DEVICE_IP)) : NULL;
}

/* Whether a peer's silence on the network has a cause of its own. */
static bool is_accounted_for(ha_case *self, const ha_rank *peer, int64_t time)
{
    const ha_standing *standing = ha_standing_of(self, peer);
    /* With nobody waiting, packets lost to a peer that has stopped logging are the tear-down. */
    bool torn_down = self->stall == HA_NONE &&
                     (standing->lost || peer->log.finished != HA_NONE ||
                      (peer->collected && ha_job_time(self, peer, peer->log.last_time) < time - HA_SECOND));
    /* A peer that was only cut off would wait like the others. */
    bool fell_silent =
        self->reports_waits && self->hung && peer->collected && !ha_is_waiting(self, peer) && !peer->log.partial &&
        (!ha_clock_is_known(self, peer) || ha_job_time(self, peer, peer->log.last_time) < time + self->clock_doubt);
    return fell_silent || standing->blamed_in || standing->exited || standing->own_error || torn_down;
}

typedef struct {
    GArray *pairs;
    ha_finding *finding;
} complaints;

static ha_finding *complain(ha_case *self, complaints *all, ha_rank *rank, ha_rank *peer, int64_t time)
{
    all->finding = all->finding ? all->finding : ha_add_finding(self, HA_FAULT, HA_NETWORK, time);
    all->finding->time = ha_least(all->finding->time, time);
    ha_add_pair(all->pairs, rank, peer);
    return all->finding;
}

static void collect_cqe_errors(ha_case *self, complaints *all)
{
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        bool names_peer = false;
        HA_FOR (ha_event, event, rank->events)
            names_peer |= event->kind == HA_EV_CQE && cqe_peer(self, event);
        HA_FOR (ha_event, event, rank->events) {
            int64_t time = ha_job_time(self, rank, event->time);
            if (event->kind != HA_EV_CQE || ha_outlived(rank, event->time) ||
                !ha_is_at_stall(self, time, HA_AFTER_STALL) ||
                (!self->hung &&
                 (rank->log.finished != HA_NONE || time > self->idle_since || !ha_nothing_followed(self, time))))
                continue;
            ha_rank *peer = cqe_peer(self, event);
            if (peer ? !is_accounted_for(self, peer, time) : !names_peer && !ha_is_explained(self))
                ha_prove_by_event(complain(self, all, rank, peer, time), rank, "its packets got no reply", event);
        }
    }
    /* Only the reporter's own log names the peer. Without that log the event still says where to look. */
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats)
        if (heartbeat->status == HA_BEAT_CQE && self->hung && !ha_first_event(heartbeat->subject, HA_EV_CQE) &&
            ha_is_at_stall(self, heartbeat->time, HA_AFTER_STALL) && !all->finding && !ha_is_explained(self))
            ha_prove_by_heartbeat(complain(self, all, heartbeat->subject, NULL, heartbeat->time),
                                  "its packets got no reply", heartbeat);
}

static void collect_lost_but_alive(ha_case *self, complaints *all)
{
    HA_EACH (ha_heartbeat, heartbeat, self->heartbeats) {
        ha_rank *subject = heartbeat->subject, *informer = heartbeat->informer;
        if (heartbeat->status != HA_BEAT_LOST || self->stall == HA_NONE ||
            !ha_is_at_stall(self, heartbeat->time, HA_AFTER_STALL) || subject->log.partial ||
            ha_standing_of(self, subject)->stuck || is_accounted_for(self, subject, heartbeat->time) ||
            (informer && is_accounted_for(self, informer, heartbeat->time)))
            continue;
        /* A rank that was waiting, and logs nothing afterwards, was ended by the tear-down. */
        if (heartbeat->time != HA_NONE && subject->collected &&
            ha_job_time(self, subject, subject->log.last_time) < heartbeat->time - HA_LOST_AFTER / 2)
            continue;
        ha_prove_by_heartbeat(complain(self, all, subject, informer, heartbeat->time),
                              "lost, though it logs afterwards", heartbeat);
    }
}

void ha_blame_network(ha_case *self)
{
    g_autoptr(GArray) pairs = HA_ARRAY(ha_pair);
    complaints all = {pairs, NULL};
    collect_cqe_errors(self, &all);
    bool by_cqe = all.finding;
    if (!by_cqe)
        collect_lost_but_alive(self, &all);
    if (!all.finding)
        return;
    g_autoptr(GPtrArray) common = ha_common_ends(pairs);
    ha_suspect_all(self, all.finding, common);
    ha_say(self, all.finding,
           by_cqe ? "lost the network: packets got no reply (ERROR CQE)"
                  : "lost the network: heartbeats stopped between ranks that were still alive");
}

ha_finding *ha_blame_probes_among(ha_case *self, GHashTable *ranks)
{
    g_autoptr(GArray) pairs = HA_ARRAY(ha_pair);
    complaints all = {pairs, NULL};
    for (guint i = 0; i < self->attempt->collected; i++) {
        const ha_rank *logger = self->attempt->ranks->pdata[i];
        HA_FOR (ha_event, event, logger->events) {
            if (event->kind != HA_EV_DETECT)
                continue;
            ha_rank *source = ha_rank_at_address(self->job, self->attempt, event->server, event->device);
            ha_rank *target = ha_rank_at_address(self->job, self->attempt, event->peer_server, event->peer_device);
            if (!target || !ha_is_waiting(self, target) || (ranks && !g_hash_table_contains(ranks, target)))
                continue;
            complain(self, &all, target, source, self->stall);
            if (all.finding->proofs->len < 2)
                ha_prove_by_event(all.finding, logger, "a probe got no answer", event);
        }
    }
    if (all.finding) {
        g_autoptr(GPtrArray) common = ha_common_ends(pairs);
        all.finding->stage = HA_LINK;
        ha_suspect_all(self, all.finding, common);
        ha_say(self, all.finding, "could not be reached over the device network while setting up a link");
    }
    return all.finding;
}

void ha_blame_failed_probes(ha_case *self)
{
    ha_blame_probes_among(self, NULL);
}
