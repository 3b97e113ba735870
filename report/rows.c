#include "rows.h"

#include <inttypes.h>

const ha_finding_row *ha_first_finding(const ha_result *result, int64_t attempt)
{
    HA_EACH (ha_finding_row, finding, result->findings)
        if (finding->attempt == attempt)
            return finding;
    return NULL;
}

char *ha_ranks_without_timeout(const ha_result *result, int max_ranges)
{
    g_autoptr(GArray) ranks = HA_ARRAY(int64_t);
    HA_EACH (ha_process_row, process, result->processes)
        if (process->attempt == ha_run_of(result)->attempt && process->node && process->rank >= 0 && process->state &&
            !g_str_has_prefix(process->state, HA_TIMED_OUT))
            g_array_append_val(ranks, process->rank);
    return ranks->len && ha_run_of(result)->ranks_timed_out ? ha_ranges(ranks, max_ranges) : NULL;
}

char *ha_describe_process(const ha_process_row *process)
{
    GString *out = g_string_new(NULL);
    if (process->rank != HA_NONE)
        g_string_append_printf(out, "rank %" PRId64 "  ", process->rank);
    if (!ha_same(process->node, "."))
        g_string_append_printf(out, "%s  ", process->node ? process->node : "(no logs)");
    if (process->server)
        g_string_append_printf(out, "%s  ", process->server);
    if (process->device != HA_NONE)
        g_string_append_printf(out, "device %" PRId64 "  ", process->device);
    if (process->pid != HA_NONE)
        g_string_append_printf(out, "pid %" PRId64, process->pid);
    return g_strchomp(g_string_free(out, FALSE));
}

const char *ha_comm_name(const ha_result *result, const ha_member_row *member)
{
    return HA_AT(ha_communicator_row, result->communicators, member->communicator)->name;
}

static bool is_on_node(const ha_process_row *process, const char *node)
{
    const char *slash = process->node ? strrchr(process->node, '/') : NULL;
    return ha_same(process->node, node) || ha_same(process->server, node) || (slash && ha_same(slash + 1, node));
}

bool *ha_select_processes(const ha_result *result, const ha_selection *selection, GError **error)
{
    g_autofree bool *selected = g_new0(bool, result->processes->len + 1);
    HA_EACH (ha_member_row, member, result->members)
        selected[member->process] |= selection->comm && ha_same(ha_comm_name(result, member), selection->comm);
    bool any = false;
    for (guint i = 0; i < result->processes->len; i++) {
        const ha_process_row *process = ha_process_at(result, i);
        selected[i] = process->attempt == ha_run_of(result)->attempt && (selected[i] || !selection->comm) &&
                      (selection->rank == HA_NONE || process->rank == selection->rank) &&
                      (!selection->node || is_on_node(process, selection->node));
        any |= selected[i];
    }
    if (!any)
        ha_fail(error, "this result has no such rank, node or communicator");
    return any ? g_steal_pointer(&selected) : NULL;
}
