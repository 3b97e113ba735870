/* Links whose two ends disagree: failed consistency checks, and settings that must match. */
#include "case.h"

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

static const char *value_in_check(const ha_rank *rank, const char *field)
{
    HA_FOR (ha_event, event, rank->events)
        if (is_check(event) && event->value && ha_same(event->name, field))
            return event->value;
    return NULL;
}

/* Suspects the loggers whose own value of a field the fewest share. */
static void suspect_rarest_value(ha_case *self, ha_finding *finding, const GPtrArray *loggers, const char *field)
{
    g_autoptr(GHashTable) holders = ha_lists_new();
    HA_FOR (ha_rank, rank, loggers) {
        GPtrArray *alike = ha_list_at(holders, ha_key(value_in_check(rank, field), 0, 0));
        if (!alike->len || alike->pdata[alike->len - 1] != rank)
            g_ptr_array_add(alike, rank);
    }
    guint fewest = G_MAXUINT;
    HA_FOR (ha_rank, rank, loggers)
        if (value_in_check(rank, field))
            fewest = MIN(fewest, ha_list_at(holders, ha_key(value_in_check(rank, field), 0, 0))->len);
    HA_FOR (ha_rank, rank, loggers)
        if (value_in_check(rank, field) &&
            ha_list_at(holders, ha_key(value_in_check(rank, field), 0, 0))->len == fewest)
            ha_suspect(self, finding, rank);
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
    bool both_sides = false;
    for (guint i = 0; i < self->attempt->collected; i++) {
        ha_rank *rank = self->attempt->ranks->pdata[i];
        HA_FOR (ha_event, event, rank->events) {
            if (!is_check(event))
                continue;
            ha_rank *peer = ha_peer_of(self, rank, ha_comm_of_event(rank, event), event->peer, event);
            both_sides |= best && ha_same(best->name, event->name) && ha_text_clash(best->value, event->value);
            if (peer)
                ha_add_pair(pairs, rank, peer);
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
        /* With no peer known, loggers that all have one value may all be correct. */
        if (both_sides)
            suspect_rarest_value(self, finding, loggers, best->name);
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

bool ha_link_settings_may_differ(const ha_case *self, const GPtrArray *waits)
{
    bool unknown = false;
    HA_FOR (ha_wait, wait, waits)
        unknown |=
            wait->kind == HA_IN_LINK && !ha_setting(wait->who, "TLS SWITCH") && !ha_setting(wait->who, "TlsStatus");
    const char *seen = NULL;
    HA_EACH (ha_log_setting, setting, self->job->summary->settings) {
        if (!unknown || !ha_same(setting->name, "TLS SWITCH"))
            continue;
        if (ha_text_clash(seen, setting->value))
            return true;
        seen = setting->value;
    }
    return false;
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
                ha_add_pair(pairs, wait->who, wait->peer);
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
