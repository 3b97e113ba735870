/* One self-contained page: the sources in page/, with the result as JSON. The script makes text nodes of it. */
#include "json.h"
#include "output.h"

extern const char ha_page_html[], ha_page_css[], ha_page_js[];

static const char signature[] = "<!DOCTYPE html>\n<!-- hccl-audit report -->";

bool ha_is_html_report(const char *path)
{
    char start[sizeof signature] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool ours = fread(start, 1, strlen(signature), file) == strlen(signature) && ha_same(start, signature);
    fclose(file);
    return ours;
}

/* The chosen attempt's processes, an array for each column, which keeps the page small. */
static json_t *process_columns(const ha_result *result)
{
    const ha_schema *schema = ha_schema_of(&result->store, result->processes);
    json_t *columns = json_object();
    for (size_t c = 0; c < schema->width; c++) {
        json_t *values = json_array();
        for (size_t row = 0; row < result->processes->len; row++)
            if (HA_AT(ha_process_row, result->processes, row)->attempt == ha_run_of(result)->attempt)
                json_array_append_new(
                    values, ha_json_of_cell(schema->columns[c].type, ha_cells(result->processes, schema, row)[c]));
        json_object_set_new(columns, schema->columns[c].name, values);
    }
    json_object_del(columns, "attempt");
    json_object_del(columns, "first_time");
    return columns;
}

/* No "<" may reach the page, where "</script>" would end the data. In JSON it only occurs within strings. */
static int append_escaped(const char *json, size_t size, void *page)
{
    for (const char *bracket; (bracket = memchr(json, '<', size)); json = bracket + 1) {
        g_string_append(g_string_append_len(page, json, bracket - json), "\\u003c");
        size -= (size_t)(bracket + 1 - json);
    }
    g_string_append_len(page, json, (gssize)size);
    return 0;
}

bool ha_write_html(const ha_result *result, const char *path, GError **error)
{
    g_autoptr(GString) frame = g_string_new(ha_page_html);
    g_autoptr(GString) data = g_string_new(NULL);
    json_t *value = json_pack("{s:o, s:o}", "report", ha_json_of_result(result), "processes", process_columns(result));
    json_dump_callback(value, append_escaped, data, JSON_COMPACT);
    json_decref(value);
    g_string_replace(frame, "/*STYLE*/", ha_page_css, 1);
    g_string_replace(frame, "/*SCRIPT*/", ha_page_js, 1);
    g_string_replace(frame, "/*DATA*/", data->str, 1);
    return ha_replace_file(path, HA_HTML_FILE, frame->str, frame->len, error);
}
