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
