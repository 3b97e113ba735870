/* A rendezvous that failed: who did not reach the root, and why. */
#include "case.h"

enum { MOST_NAMED = 4096 };

static void add_numbers(const char *list, GArray *numbers)
{
    for (char *at = (char *)list; at && *(at += strcspn(at, "0123456789"));) {
        int64_t number = g_ascii_strtoll(at, &at, 10);
        g_array_append_val(numbers, number);
    }
}

/* The root's list holds the ranks that did connect, and counts only if it is whole. */
static GArray *complement_of_connected(const ha_rank *root, int64_t size)
{
    g_autoptr(GArray) connected = HA_ARRAY(int64_t);
    int64_t claimed = HA_NONE;
    HA_FOR (ha_event, event, root->events) {
        if (event->kind == HA_EV_CONNECTED) {
            add_numbers(event->value, connected);
            ha_fill(&claimed, event->count);
        }
    }
    if (!connected->len || ha_clash(claimed, connected->len))
        return NULL;
    g_array_sort(connected, ha_compare_numbers);
    GArray *missing = HA_ARRAY(int64_t);
    for (int64_t rank = 0; rank < size && missing->len < MOST_NAMED; rank++)
        if (!bsearch(&rank, connected->data, connected->len, sizeof rank, ha_compare_numbers))
            g_array_append_val(missing, rank);
    return missing;
}

typedef struct {
    GArray *ranks; /* of int64_t; NULL if no log lists them */
    const ha_rank *witness;
    const ha_event *event;
} absence;

static absence find_unconnected(const ha_meeting *meeting)
{
    absence found = {0};
    for (int by_root = 1; by_root >= 0 && !found.ranks; by_root--) {
        for (guint i = 0; i < meeting->waits->len && !found.ranks; i++) {
            found.witness = ((ha_wait *)meeting->waits->pdata[i])->who;
            if (!(found.event = ha_first_event(found.witness, by_root ? HA_EV_CONNECTED : HA_EV_UNCONNECTED)))
                continue;
            if (by_root)
                found.ranks = complement_of_connected(found.witness, meeting->comm->size);
            else
                add_numbers(found.event->value, found.ranks = HA_ARRAY(int64_t));
        }
    }
    return found;
}

static ha_finding *add_init_finding(ha_case *self, const ha_meeting *meeting, ha_cause cause, absence list,
                                    const GPtrArray *ranks)
{
    ha_finding *finding = ha_add_finding(self, HA_FAULT, cause, meeting->first->began);
    finding->stage = HA_INIT;
    finding->comm = meeting->comm;
    ha_suspect_all(self, finding, ranks);
    for (guint i = 0; i < MIN(ranks->len, 2); i++) {
        const ha_rank *rank = ranks->pdata[i];
        const ha_member *member = ha_member_of(rank, meeting->comm);
        const ha_event *timeout = ha_first_event(rank, HA_EV_AGENT_TIMEOUT);
        if (member)
            ha_prove(finding, rank, "its call", member->log.time, member->log.file, member->log.line, member->log.text);
        if (timeout)
            ha_prove_by_event(finding, rank, "it did not reach the root", timeout);
    }
    HA_FOR (ha_event, event, list.witness->events)
        if (event->kind == HA_EV_ROOT_TIMEOUT || event == list.event)
            ha_prove_by_event(finding, list.witness, "the root gave up", event);
    return finding;
}

/* How long after the others a member called. Its own host's other ranks are the best clock. */
static int64_t delay_of(ha_case *self, const ha_meeting *meeting, const ha_member *member, GHashTable *first_on_host)
{
    const ha_member *neighbour = g_hash_table_lookup(first_on_host, GINT_TO_POINTER(member->who->host));
    if (neighbour)
        return member->log.time - neighbour->log.time;
    const ha_member *root = ha_member_at(meeting->comm, 0);
    if (!root)
        return 0;
    int64_t delay = member->log.time - root->log.time;
    bool both_started = member->who->log.started != HA_NONE && root->who->log.started != HA_NONE;
    if (((ha_member *)root->who->members->pdata[0])->log.joined != HA_NONE)
        return ha_job_time(self, member->who, member->log.time) - ha_job_time(self, root->who, root->log.time);
    /* Processes start together, whatever their clocks say. */
    return both_started ? delay - (member->who->log.started - root->who->log.started) : delay;
}

static const char *nic_name(const ha_rank *rank)
{
    return rank->log.nic ? strchr(rank->log.nic, '%') : NULL;
}

static void blame_stragglers(ha_case *self, const ha_meeting *meeting, absence list)
{
    g_autoptr(GHashTable) first_on_host = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_member, member, meeting->comm->members)
        if (!bsearch(&member->log.rank, list.ranks->data, list.ranks->len, sizeof(int64_t), ha_compare_numbers))
            g_hash_table_insert(first_on_host, GINT_TO_POINTER(member->who->host), member);
    /* Where hosts share a folder and pids, a debug log may not say whose it is. The root's list then does. */
    g_autoptr(GHashTable) strays = g_hash_table_new(NULL, NULL);
    HA_FOR (ha_wait, wait, meeting->waits)
        if (wait->event->kind == HA_EV_AGENT_TIMEOUT && ha_is_orphan(wait->who))
            g_hash_table_add(strays, ha_key(wait->who->log.node, wait->who->log.pid, 0));
    g_autoptr(GPtrArray) late = g_ptr_array_new();
    g_autoptr(GPtrArray) cut_off = g_ptr_array_new();
    int64_t timeout = meeting->first->timeout, delay = 0;
    HA_EACH (int64_t, rank, list.ranks) {
        const ha_member *member = ha_member_at(meeting->comm, *rank);
        if (!member || ha_standing_of(self, member->who)->blamed_in)
            continue;
        int64_t own_delay = delay_of(self, meeting, member, first_on_host);
        delay = MAX(delay, own_delay);
        if (own_delay > timeout)
            g_ptr_array_add(late, member->who);
        else if (ha_first_event(member->who, HA_EV_AGENT_TIMEOUT) ||
                 g_hash_table_contains(strays, ha_key(member->who->log.node, member->who->log.pid, 0)))
            g_ptr_array_add(cut_off, member->who);
    }
    if (late->len)
        ha_say(self, add_init_finding(self, meeting, HA_RANK_LATE, list, late),
               "called init %" PRId64 " s after the others, who wait only %" PRId64 " s (HCCL_CONNECT_TIMEOUT)",
               delay / HA_SECOND, timeout / HA_SECOND);
    if (!cut_off->len)
        return;
    const ha_rank *first = cut_off->pdata[0];
    bool other_nic = ha_text_clash(nic_name(first), nic_name(list.witness));
    ha_finding *finding = add_init_finding(self, meeting, other_nic ? HA_CONFIG : HA_NETWORK, list, cut_off);
    if (other_nic)
        ha_say(self, finding, "could not reach the root from %s, while the root uses %s", first->log.nic,
               list.witness->log.nic);
    else
        ha_say(self, finding, "called init in time but could not reach the root over the host network");
    finding->next_step =
        "Set HCCL_SOCKET_IFNAME to a NIC that reaches the root, and check routes and firewalls on the root's port.";
}

static void blame_never_called(ha_case *self, const ha_meeting *meeting, absence list)
{
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    HA_EACH (int64_t, number, list.ranks) {
        if (ha_member_at(meeting->comm, *number))
            continue;
        ha_rank *rank = ha_rank_in_comm(self->job, self->attempt, meeting->comm, *number);
        if (!rank || ha_is_waiting(self, rank))
            return;
        g_ptr_array_add(ranks, rank);
    }
    if (ranks->len)
        ha_say(self, add_init_finding(self, meeting, HA_RANK_SILENT, list, ranks),
               "never reached the root of %s, and no log shows a call to init", meeting->comm->name);
}

static void for_each_failed_init(ha_case *self, void (*blame)(ha_case *, const ha_meeting *, absence))
{
    HA_EACH (ha_meeting, meeting, self->meetings) {
        absence list = meeting->first && meeting->first->kind == HA_IN_INIT ? find_unconnected(meeting) : (absence){0};
        if (!list.ranks)
            continue;
        g_array_sort(list.ranks, ha_compare_numbers);
        if (list.ranks->len)
            blame(self, meeting, list);
        g_array_unref(list.ranks);
    }
}

void ha_blame_init_stragglers(ha_case *self)
{
    for_each_failed_init(self, blame_stragglers);
}

void ha_blame_init_absentees(ha_case *self)
{
    for_each_failed_init(self, blame_never_called);
}
