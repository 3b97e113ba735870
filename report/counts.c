/* Event counts per rank or node, as a table, CSV or JSON. */
#include "json.h"
#include "rows.h"
#include "terminal.h"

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
    g_autofree bool *selected = ha_select_processes(result, selection, error);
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
