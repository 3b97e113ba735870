/* Ranks that could not start: a bad setting, a failed cluster-wide check, or a port in use. */
#include "case.h"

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
    ha_finding *finding = ha_finding_like(self, HA_CONFIG, event->name, ha_job_time(self, logger, event->time));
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
    ha_blame_for_event(self, rank, HA_PORT_IN_USE, label, event)->stage = !event->value ? HA_NO_STAGE
                                                                          : on_host     ? HA_INIT
                                                                                        : HA_LINK;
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
                ha_standing_of(self, rank)->blamed_in || ha_may_be_of_other_attempt(self, rank))
                continue;
            if (event->kind == HA_EV_PORT)
                blame_port(self, rank, event);
            else
                ha_blame_for_event(self, rank, HA_CONFIG,
                                   ha_format(self->text, "could not start: %s%s%s", event->name,
                                             event->value ? ": " : "", event->value ? event->value : ""),
                                   event)
                    ->stage = HA_INIT;
        }
    }
    ha_say_labels(self, first, "");
}
