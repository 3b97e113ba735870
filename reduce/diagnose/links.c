/* Faults that show between two ranks: failed consistency checks, differing link settings and the network. */
#include "case.h"

static void add_pair(GArray *pairs, ha_rank *a, ha_rank *b)
{
    g_array_append_vals(pairs, &(ha_pair){{a, a == b ? NULL : b}}, 1);
}

/* Suspects those of `ends` whose value of a setting is the rarest in the job. Returns false if the ends agree. */
static bool suspect_rare_setting(ha_case *self, ha_finding *finding, const GArray *pairs, const char *name)
{
    g_autoptr(GHashTable) holders = ha_lists_new();
    HA_FOR (ha_rank, rank, self->attempt->ranks)
        g_ptr_array_add(ha_list_at(holders, ha_key(ha_setting(rank, name), 0, 0)), rank);
    HA_EACH (ha_pair, pair, pairs) {
        const char *values[] = {ha_setting(pair->ends[0], name),
                                pair->ends[1] ? ha_setting(pair->ends[1], name) : NULL};
        for (int end = 0; end < 2 && ha_text_clash(values[0], values[1]); end++)
            if (ha_list_at(holders, ha_key(values[end], 0, 0))->len <=
                ha_list_at(holders, ha_key(values[!end], 0, 0))->len)
                ha_suspect(self, finding, pair->ends[end]);
    }
    return finding->suspects->len > 0;
}

static const char *decode(const ha_event *check, const char *value)
{
    int64_t number = value && g_ascii_isdigit(*value) ? g_ascii_strtoll(value, NULL, 10) : HA_NONE;
    const char *name = number == HA_NONE                  ? NULL
                       : ha_same(check->name, "cmdType")  ? ha_op_name(number)
                       : ha_same(check->name, "dataType") ? ha_data_type_name(number)
                       : ha_same(check->name, "op")       ? ha_reduce_op_name(number)
                                                          : NULL;
    return name ? name : value;
}

static const char *setting_behind(const char *field)
{
    return strstr(field, "BufferSize")                                     ? "HCCL_BUFFSIZE"
           : ha_same(field, "version")                                     ? "CANN version"
           : ha_same(field, "deterministic")                               ? "HCCL_DETERMINISTIC"
           : ha_same(field, "ranktable") || ha_same(field, "aivCoreLimit") ? field
                                                                           : NULL;
}

static bool is_check(const ha_event *event)
{
    return event->kind == HA_EV_CHECK || event->kind == HA_EV_INCONSISTENT;
}

static void describe_check(ha_case *self, ha_finding *finding, const ha_rank *logger, const ha_event *check)
{
    bool own_view = ha_standing_of(self, logger)->last_named_in == finding;
    const char *ours = decode(check, own_view ? check->value : check->other_value);
    const char *theirs = decode(check, own_view ? check->other_value : check->value);
    if (ours && theirs)
        ha_say(self, finding, "%s: %s %s against %s",
               finding->suspects->len == 1 ? "differs from its peers" : "differ from their peers",
               check->name ? check->name : "operator", ours, theirs);
    else
        ha_say(self, finding, "failed HCCL's check that both ends of a link agree");
}

/* Both ends log a failed check, the correct one too. The culprit is what the complaints have in common. */
void ha_blame_failed_checks(ha_case *self)
{
    g_autoptr(GArray) pairs = HA_ARRAY(ha_pair);
    g_autoptr(GPtrArray) loggers = g_ptr_array_new();
    const ha_rank *logger = NULL;
    const ha_event *best = NULL;
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        HA_FOR (ha_event, event, rank->events) {
            if (!is_check(event))
                continue;
            ha_rank *peer = event->peer_server
                                ? ha_rank_at_address(self->job, self->attempt, event->peer_server, event->peer_device)
                                : ha_rank_in_comm(self->job, self->attempt, ha_comm_of_event(rank, event), event->peer);
            if (peer)
                add_pair(pairs, rank, peer);
            g_ptr_array_add(loggers, rank);
            if (!best || (event->value && !best->value)) {
                best = event;
                logger = rank;
            }
        }
    }
    if (!best)
        return;
    const char *setting = best->name ? setting_behind(best->name) : NULL;
    ha_finding *finding =
        ha_add_finding(self, HA_FAULT, setting ? HA_CONFIG : HA_OP_MISMATCH, ha_job_time(self, logger, best->time));
    finding->stage = best->kind == HA_EV_CHECK ? HA_LINK : HA_EXEC;
    finding->comm = ha_comm_of_event(logger, best);
    finding->difference = setting ? NULL : "changed";
    if (setting)
        finding->next_step = ha_format(self->text, "Make %s the same on every rank.", setting);
    if (!pairs->len) {
        /* With no peer named, one logger alone may well be the correct end. */
        if (loggers->pdata[0] != loggers->pdata[loggers->len - 1])
            ha_suspect_all(self, finding, loggers);
    } else if (!setting || !suspect_rare_setting(self, finding, pairs, setting)) {
        g_autoptr(GPtrArray) common = ha_common_ends(pairs);
        ha_suspect_all(self, finding, common);
    }
    ha_prove_by_event(finding, logger, "the failed check", best);
    HA_FOR (ha_rank, rank, loggers)
        HA_FOR (ha_event, event, rank->events)
            if (is_check(event) && event->value && finding->proofs->len < 6)
                ha_prove_by_event(finding, rank, "the failed check", event);
    if (finding->suspects->len)
        describe_check(self, finding, logger, best);
    else
        finding->summary = "The two ends of a link disagree, and the logs name only one of them.";
}

static bool waits_in_link(ha_case *self, const ha_rank *rank)
{
    const GPtrArray *waits = ha_standing_of(self, rank)->waits;
    for (guint i = 0; waits && i < waits->len; i++)
        if (((ha_wait *)waits->pdata[i])->kind == HA_IN_LINK)
            return true;
    return false;
}

static bool differ_in(const ha_wait *wait, const char *name)
{
    if (ha_same(name, "phySuperPodId") &&
        !ha_same(ha_setting(wait->who, "logicSuperPodId"), ha_setting(wait->peer, "logicSuperPodId")))
        return false;
    if (ha_same(name, "TlsStatus") && ha_setting(wait->who, "TLS SWITCH") && ha_setting(wait->peer, "TLS SWITCH"))
        return false;
    return ha_text_clash(ha_setting(wait->who, name), ha_setting(wait->peer, name));
}

/* Ends that differ in these both time out. */
void ha_blame_link_settings(ha_case *self)
{
    static const char *const names[] = {"TLS SWITCH", "TlsStatus", "phySuperPodId"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GArray) pairs = HA_ARRAY(ha_pair);
        const ha_wait *first = NULL;
        HA_FOR (ha_wait, wait, self->waits) {
            if (wait->kind == HA_IN_LINK && wait->peer && waits_in_link(self, wait->peer) &&
                differ_in(wait, names[i])) {
                add_pair(pairs, wait->who, wait->peer);
                first = first ? first : wait;
            }
        }
        if (!first)
            continue;
        ha_finding *finding = ha_add_finding(self, HA_FAULT, HA_CONFIG, first->began);
        finding->stage = HA_LINK;
        finding->comm = first->comm;
        suspect_rare_setting(self, finding, pairs, names[i]);
        bool own_view = ha_standing_of(self, first->who)->last_named_in == finding;
        ha_say(self, finding, "could not link: %s is %s there and %s on the other end", names[i],
               ha_setting(own_view ? first->who : first->peer, names[i]),
               ha_setting(own_view ? first->peer : first->who, names[i]));
        ha_prove_by_event(finding, first->who, "a link between ends that differ", first->event);
        return;
    }
}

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
    return standing->blamed_in || standing->exited || standing->own_error || torn_down;
}

typedef struct {
    GArray *pairs;
    ha_finding *finding;
} complaints;

static ha_finding *complain(ha_case *self, complaints *all, ha_rank *rank, ha_rank *peer, int64_t time)
{
    all->finding = all->finding ? all->finding : ha_add_finding(self, HA_FAULT, HA_NETWORK, time);
    all->finding->time = ha_least(all->finding->time, time);
    add_pair(all->pairs, rank, peer);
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
                (!self->hung && (rank->log.finished != HA_NONE || time > self->idle_since)))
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
