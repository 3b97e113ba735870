/* One rank, node or communicator of a result, and the event counts of those selected. */
#include <inttypes.h>

#include "json.h"
#include "rows.h"
#include "terminal.h"

static const char *comm_name(const ha_result *result, const ha_member_row *member)
{
    return HA_AT(ha_communicator_row, result->communicators, member->communicator)->name;
}

static bool is_on_node(const ha_process_row *process, const char *node)
{
    const char *slash = process->node ? strrchr(process->node, '/') : NULL;
    return ha_same(process->node, node) || ha_same(process->server, node) || (slash && ha_same(slash + 1, node));
}

/* A flag per process row, which the caller frees; NULL if none is set. */
static bool *select_processes(const ha_result *result, const ha_selection *selection, GError **error)
{
    g_autofree bool *selected = g_new0(bool, result->processes->len + 1);
    HA_EACH (ha_member_row, member, result->members)
        selected[member->process] |= selection->comm && ha_same(comm_name(result, member), selection->comm);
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

static bool is_shown(const ha_result *result, const ha_selection *selection, const bool *selected,
                     const ha_member_row *member)
{
    return selected[member->process] && (!selection->comm || ha_same(comm_name(result, member), selection->comm));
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
        json_object_set_new(row, "communicator", json_string(comm_name(result, member)));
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
    g_autofree bool *selected = select_processes(result, selection, error);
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
                      ha_or(rank, "a rank"), ha_or(comm_name(result, member), "?"), member->length,
                      ha_or(member->channel, ""), ha_or(peer, ""), member->fingerprint_high >> 32);
    }
    return true;
}

/* A row per rank or node, and a column per event. Cells are JSON values. */
static json_t *count_table(const ha_result *result, const bool *selected, bool by_node)
{
    json_t *rows = json_array(), *zeros = json_object();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    HA_EACH (ha_count_row, count, result->event_counts)
        if (selected[count->process] && count->event && g_hash_table_add(known, (void *)count->event))
            g_ptr_array_add(names, (void *)count->event);
    g_ptr_array_sort(names, ha_compare_strings);
    for (guint i = 0; i < names->len; i++)
        json_object_set_new(zeros, names->pdata[i], json_integer(0));

    g_autofree json_t **by_process = g_new0(json_t *, result->processes->len);
    g_autoptr(GHashTable) by_host = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < result->processes->len; i++) {
        const ha_process_row *process = ha_process_at(result, i);
        const char *host = ha_or(process->server, process->node);
        if (!selected[i] || !process->node || (by_node && (by_process[i] = g_hash_table_lookup(by_host, host))))
            continue;
        json_t *row = by_process[i] = json_pack("{s:s?, s:s?}", "node", process->node, "server", process->server);
        const char *const keys[] = {"rank", "device", "pid"};
        const int64_t values[] = {process->rank, process->device, process->pid};
        for (size_t k = 0; !by_node && k < G_N_ELEMENTS(keys); k++)
            json_object_set_new(row, keys[k], ha_json_of_cell(HA_INT, (ha_cell){.number = values[k]}));
        json_object_update(row, zeros);
        json_array_append_new(rows, row);
        g_hash_table_insert(by_host, (void *)host, row);
    }
    HA_EACH (ha_count_row, count, result->event_counts) {
        json_t *row = by_process[count->process];
        if (row && count->event)
            json_object_set_new(row, count->event,
                                json_integer(json_integer_value(json_object_get(row, count->event)) + count->count));
    }
    json_decref(zeros);
    return rows;
}

/* A spreadsheet would run text that starts like a formula, so such text gets an apostrophe. */
static void print_csv_text(FILE *out, const char *text)
{
    const char *first = text + strspn(text, " ");
    fputs(*first && strchr("=+-@", *first) ? "\"'" : "\"", out);
    for (; *text; text++)
        fputs(*text == '"' ? "\"\"" : (char[]){*text, '\0'}, out);
    fputc('"', out);
}

static void print_cell(FILE *out, ha_style style, int width, const char *text, const json_t *value)
{
    text = text ? text : json_string_value(value);
    if (json_is_integer(value))
        fprintf(out, "%*" JSON_INTEGER_FORMAT, width, json_integer_value(value));
    else if (style == HA_AS_TEXT)
        fprintf(out, "%*s", width, ha_or(text, "-"));
    else if (text)
        print_csv_text(out, text);
}

static void print_table(json_t *rows, ha_style style, FILE *out)
{
    json_t *first = json_array_get(rows, 0), *row, *value;
    g_autofree int *widths = g_new0(int, json_object_size(first) + 1);
    const char *key;
    size_t index;
    json_array_foreach (rows, index, row) {
        int *width = widths;
        json_object_foreach (row, key, value) {
            int size = json_is_string(value) ? (int)json_string_length(value)
                                             : snprintf(NULL, 0, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
            *width = style == HA_AS_TEXT ? MAX(*width, MAX(size, (int)strlen(key))) : 0;
            width++;
        }
    }
    for (size_t line = 0; first && line <= json_array_size(rows); line++) {
        const int *width = widths;
        row = line ? json_array_get(rows, line - 1) : first;
        json_object_foreach (row, key, value) {
            fputs(width == widths ? "" : style == HA_AS_TEXT ? "  " : ",", out);
            print_cell(out, style, *width++, line ? NULL : key, line ? value : NULL);
        }
        fputc('\n', out);
    }
}

bool ha_print_counts(const ha_result *result, const ha_selection *selection, bool by_node, ha_style style, FILE *out,
                     GError **error)
{
    g_autofree bool *selected = select_processes(result, selection, error);
    if (!selected)
        return false;
    json_t *rows = count_table(result, selected, by_node);
    if (style == HA_AS_JSON) {
        ha_dump_json(json_pack("{s:i, s:o}", "schema", HA_JSON_SCHEMA, "counts", rows), out);
    } else {
        print_table(rows, style, out);
        json_decref(rows);
    }
    return true;
}
