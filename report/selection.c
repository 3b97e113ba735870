/* One rank, node or communicator of a result. */
#include <inttypes.h>

#include "json.h"
#include "rows.h"
#include "terminal.h"

static bool is_shown(const ha_result *result, const ha_selection *selection, const bool *selected,
                     const ha_member_row *member)
{
    return selected[member->process] && (!selection->comm || ha_same(ha_comm_name(result, member), selection->comm));
}

static bool concerns(const ha_result *result, const ha_selection *selection, const bool *selected,
                     const ha_finding_row *finding)
{
    HA_EACH (ha_suspect_row, suspect, result->suspects)
        if (suspect->finding == HA_INDEX(ha_finding_row, result->findings, finding) && selected[suspect->process])
            return true;
    return finding->attempt == ha_run_of(result)->attempt && selection->comm && ha_same(finding->comm, selection->comm);
}

static void print_selection_json(const ha_result *result, const ha_selection *selection, const bool *selected,
                                 FILE *out)
{
    json_t *processes = json_array(), *findings = json_array();
    g_autofree json_t **by_row = g_new0(json_t *, result->processes->len);
    for (guint i = 0; i < result->processes->len; i++) {
        if (selected[i]) {
            json_array_append_new(processes, by_row[i] = ha_json_of_row(&result->store, result->processes, i));
            json_object_set_new(by_row[i], "members", json_array());
        }
    }
    HA_EACH (ha_member_row, member, result->members) {
        if (!is_shown(result, selection, selected, member))
            continue;
        json_t *row =
            ha_json_of_row(&result->store, result->members, (size_t)HA_INDEX(ha_member_row, result->members, member));
        json_object_del(row, "process");
        json_object_set_new(row, "communicator", json_string(ha_comm_name(result, member)));
        json_array_append_new(json_object_get(by_row[member->process], "members"), row);
    }
    for (guint i = 0; i < result->findings->len; i++)
        if (concerns(result, selection, selected, HA_AT(ha_finding_row, result->findings, i)))
            json_array_append_new(findings, ha_json_of_finding(result, i));
    ha_dump_json(json_pack("{s:i, s:s?, s:o, s:o}", "schema", HA_JSON_SCHEMA, "verdict", ha_run_of(result)->verdict,
                           "processes", processes, "findings", findings),
                 out);
}

bool ha_print_selection(const ha_result *result, const ha_selection *selection, ha_style style,
                        const ha_terminal *terminal, GError **error)
{
    g_autofree bool *selected = ha_select_processes(result, selection, error);
    if (selected && style == HA_AS_JSON)
        print_selection_json(result, selection, selected, terminal->out);
    if (!selected || style == HA_AS_JSON)
        return selected;
    HA_EACH (ha_finding_row, finding, result->findings)
        if (concerns(result, selection, selected, finding))
            ha_print_item(terminal, ha_or(finding->verdict, ""), ha_verdict_style(finding->verdict), 4, "%s",
                          ha_or(finding->summary, ""));
    for (guint i = 0; i < result->processes->len; i++) {
        const ha_process_row *process = ha_process_at(result, i);
        g_autofree char *who = selected[i] ? ha_describe_process(process) : NULL;
        if (who)
            ha_print_item(terminal, process->node ? ha_or(process->role, "") : "no logs", NULL, 0, "%s: %s", who,
                          ha_or(process->state, ""));
    }
    HA_EACH (ha_member_row, member, result->members) {
        if (!is_shown(result, selection, selected, member) || (!selection->comm && selection->rank == HA_NONE))
            continue;
        g_autofree char *peer =
            member->peer == HA_NONE ? NULL : g_strdup_printf(" with its rank %" PRId64, member->peer);
        g_autofree char *rank =
            member->comm_rank == HA_NONE ? NULL : g_strdup_printf("rank %" PRId64, member->comm_rank);
        ha_print_item(terminal, "member", NULL, 0, "%s of %s: %" PRId64 " %s%s, fingerprint %08" PRIx64,
                      ha_or(rank, "a rank"), ha_or(ha_comm_name(result, member), "?"), member->length,
                      ha_or(member->channel, ""), ha_or(peer, ""), member->fingerprint_high >> 32);
    }
    return true;
}
