#include "json.h"

#include <inttypes.h>

#include "rows.h"

json_t *ha_json_of_cell(ha_type type, ha_cell cell)
{
    if (type == HA_HASH)
        return json_sprintf("%016" PRIx64, (uint64_t)cell.number);
    if (type == HA_TEXT ? !cell.text : cell.number == HA_NONE)
        return json_null();
    return type == HA_INT ? json_integer(cell.number)
                          : json_string(type == HA_TEXT ? cell.text : ha_time_to_text(cell.number).text);
}

json_t *ha_json_of_row(const ha_store *store, const GArray *table, size_t row)
{
    const ha_schema *schema = ha_schema_of(store, table);
    json_t *object = json_object();
    for (size_t c = 0; c < schema->width; c++)
        json_object_set_new(object, schema->columns[c].name,
                            ha_json_of_cell(schema->columns[c].type, ha_cells(table, schema, row)[c]));
    return object;
}

json_t *ha_json_of_table(const ha_store *store, const GArray *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->len; row++)
        json_array_append_new(rows, ha_json_of_row(store, table, row));
    return rows;
}

static json_t *number(int64_t value)
{
    return ha_json_of_cell(HA_INT, (ha_cell){.number = value});
}

static json_t *suspects_of(const ha_result *result, size_t finding)
{
    json_t *suspects = json_array();
    HA_EACH (ha_suspect_row, suspect, result->suspects) {
        const ha_process_row *process = ha_process_at(result, suspect->process);
        if ((size_t)suspect->finding == finding)
            json_array_append_new(suspects, json_pack("{s:s?, s:s?, s:o, s:o, s:o, s:s?, s:o}", "node", process->node,
                                                      "server", process->server, "device", number(process->device),
                                                      "pid", number(process->pid), "rank", number(process->rank),
                                                      "comm", suspect->comm, "comm_rank", number(suspect->comm_rank)));
    }
    return suspects;
}

/* The rows of a table whose first column is the finding. Row numbers give way to what they name. */
static json_t *rows_of_finding(const ha_result *result, const GArray *table, size_t finding)
{
    const ha_schema *schema = ha_schema_of(&result->store, table);
    json_t *rows = json_array();
    for (size_t i = 0; i < table->len; i++) {
        if ((size_t)ha_cells(table, schema, i)->number != finding)
            continue;
        json_t *row = ha_json_of_row(&result->store, table, i);
        if (table == result->evidence) {
            int64_t process = HA_AT(ha_evidence_row, table, i)->process;
            json_object_set_new(row, "rank",
                                number(process == HA_NONE ? HA_NONE : ha_process_at(result, process)->rank));
        }
        json_object_del(row, "finding");
        json_object_del(row, "process");
        json_object_del(row, "communicator");
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *ha_json_of_finding(const ha_result *result, size_t finding)
{
    json_t *object = ha_json_of_row(&result->store, result->findings, finding);
    bool fault = ha_same(HA_AT(ha_finding_row, result->findings, finding)->verdict, HA_FAULT);
    json_object_set_new(object, "culprits", fault ? suspects_of(result, finding) : json_array());
    json_object_set_new(object, "candidates", fault ? json_array() : suspects_of(result, finding));
    json_object_set_new(object, "evidence", rows_of_finding(result, result->evidence, finding));
    json_object_set_new(object, "chain", rows_of_finding(result, result->chain, finding));
    json_object_set_new(object, "operators", rows_of_finding(result, result->operators, finding));
    return object;
}

static json_t *culprits_of_attempt(const ha_result *result, int64_t attempt)
{
    const ha_finding_row *first = ha_first_finding(result, attempt);
    return first && ha_same(first->verdict, HA_FAULT)
               ? suspects_of(result, (size_t)HA_INDEX(ha_finding_row, result->findings, first))
               : json_array();
}

json_t *ha_json_of_result(const ha_result *result)
{
    const ha_run *run = ha_run_of(result);
    const ha_finding_row *first = ha_first_finding(result, run->attempt);
    json_t *findings = json_array(), *attempts = ha_json_of_table(&result->store, result->attempts);
    for (size_t i = 0; i < result->findings->len; i++)
        if (HA_AT(ha_finding_row, result->findings, i)->attempt == run->attempt)
            json_array_append_new(findings, ha_json_of_finding(result, i));
    for (size_t i = 0; i < result->attempts->len; i++)
        json_object_set_new(json_array_get(attempts, i), "culprits", culprits_of_attempt(result, (int64_t)i));

    json_t *object = json_pack("{s:i, s:s?, s:s?, s:s?, s:o, s:s?, s:s?}", "schema", HA_JSON_SCHEMA, "verdict",
                               run->verdict, "stage", run->stage, "cause", run->cause, "culprits",
                               culprits_of_attempt(result, run->attempt), "summary", run->summary, "next_step",
                               first && !ha_same(run->verdict, HA_CLEAN) ? first->next_step : NULL);
    json_object_update_missing_new(object, ha_json_of_row(&result->store, result->run, 0));
    json_object_del(object, "signature");
    g_autofree char *without_timeout = ha_ranks_without_timeout(result, INT32_MAX);
    json_object_update_new(object, json_pack("{s:s?, s:o, s:o, s:o, s:o, s:o}", "ranks_without_timeout",
                                             without_timeout, "findings", findings, "attempts", attempts, "settings",
                                             ha_json_of_table(&result->store, result->settings), "timeline",
                                             ha_json_of_table(&result->store, result->timeline), "unread",
                                             ha_json_of_table(&result->store, result->unread)));
    return object;
}

void ha_dump_json(json_t *value, FILE *out)
{
    json_dumpf(value, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(value);
}

void ha_print_json(const ha_result *result, FILE *out)
{
    ha_dump_json(ha_json_of_result(result), out);
}
