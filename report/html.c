/* One self-contained page: the sources in page/, with the result as JSON. The script makes text nodes of it. */
#include "json.h"
#include "output.h"

extern const char ha_page_html[], ha_page_css[], ha_page_js[];

enum { MOST_ROWS = 200 };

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

/* The text's place in `texts`, an object that keeps its keys in order of arrival. */
static json_t *place_of_text(json_t *texts, json_t *text)
{
    const char *key = json_string_value(text);
    if (!json_object_get(texts, key))
        json_object_set_new(texts, key, json_integer((json_int_t)json_object_size(texts)));
    json_t *place = json_incref(json_object_get(texts, key));
    json_decref(text);
    return place;
}

/* One column of the chosen attempt's processes. Paths and states repeat, so each text is stored once. */
static json_t *process_column(const ha_result *result, const ha_schema *schema, size_t column)
{
    json_t *cells = json_array(), *places = json_object(), *texts = json_array();
    for (size_t row = 0; row < result->processes->len; row++) {
        if (HA_AT(ha_process_row, result->processes, row)->attempt != ha_run_of(result)->attempt)
            continue;
        json_t *cell = ha_json_of_cell(schema->columns[column].type, ha_cells(result->processes, schema, row)[column]);
        json_array_append_new(cells, json_is_string(cell) ? place_of_text(places, cell) : cell);
    }
    for (void *at = json_object_iter(places); at; at = json_object_iter_next(places, at))
        json_array_append_new(texts, json_string(json_object_iter_key(at)));
    json_decref(places);
    return json_pack("{s:o, s:o}", "cells", cells, "texts", texts);
}

static json_t *process_columns(const ha_result *result)
{
    const ha_schema *schema = ha_schema_of(&result->store, result->processes);
    json_t *columns = json_object();
    for (size_t c = 0; c < schema->width; c++)
        if (!ha_same(schema->columns[c].name, "attempt") && !ha_same(schema->columns[c].name, "first_time"))
            json_object_set_new(columns, schema->columns[c].name, process_column(result, schema, c));
    return columns;
}

/* Every rank may be a suspect, so the page gets [place among the processes, comm, comm_rank] and not the whole row. */
static json_t *brief_suspects(const ha_result *result, size_t finding, const int64_t *places)
{
    json_t *suspects = json_array();
    HA_EACH (ha_suspect_row, row, result->suspects)
        if ((size_t)row->finding == finding && places[row->process] != HA_NONE)
            json_array_append_new(suspects, json_pack("[I, s?, o]", (json_int_t)places[row->process], row->comm,
                                                      ha_json_of_cell(HA_INT, (ha_cell){.number = row->comm_rank})));
    return suspects;
}

static void abridge_suspects(const ha_result *result, json_t *report)
{
    int64_t attempt = ha_run_of(result)->attempt, count = 0;
    g_autofree int64_t *places = g_new(int64_t, result->processes->len + 1);
    for (size_t row = 0; row < result->processes->len; row++)
        places[row] = HA_AT(ha_process_row, result->processes, row)->attempt == attempt ? count++ : HA_NONE;
    json_t *findings = json_object_get(report, "findings"), *attempts = json_object_get(report, "attempts");
    for (size_t row = 0, shown = 0; row < result->findings->len && shown < json_array_size(findings); row++) {
        if (HA_AT(ha_finding_row, result->findings, row)->attempt != attempt)
            continue;
        json_t *finding = json_array_get(findings, shown++);
        json_object_del(finding, "culprits");
        json_object_del(finding, "candidates");
        json_object_set_new(finding, "suspects", brief_suspects(result, row, places));
    }
    for (size_t row = 0; row < json_array_size(attempts); row++)
        json_object_del(json_array_get(attempts, row), "culprits");
    json_object_del(report, "culprits");
}

/* Cuts one of the report's lists, and returns how many rows that removed. */
static json_int_t shorten(json_t *report, const char *list)
{
    json_t *rows = json_object_get(report, list);
    json_int_t removed = 0;
    for (; json_array_size(rows) > MOST_ROWS; removed++)
        json_array_remove(rows, json_array_size(rows) - 1);
    return removed;
}

static json_t *page_data(const ha_result *result)
{
    json_t *report = ha_json_of_result(result);
    json_t *omitted =
        json_pack("{s:I, s:I}", "findings", shorten(report, "findings"), "unread", shorten(report, "unread"));
    abridge_suspects(result, report);
    return json_pack("{s:o, s:o, s:o}", "report", report, "omitted", omitted, "processes", process_columns(result));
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

/* The page's Content-Security-Policy allows a style or script only by its hash. */
static void embed(GString *frame, const char *source_slot, const char *hash_slot, const char *source)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)source, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    g_string_replace(frame, hash_slot, hash, 1);
    g_string_replace(frame, source_slot, source, 1);
}

bool ha_write_html(const ha_result *result, const char *path, GError **error)
{
    g_autoptr(GString) frame = g_string_new(ha_page_html);
    g_autoptr(GString) data = g_string_new(NULL);
    json_t *value = page_data(result);
    json_dump_callback(value, append_escaped, data, JSON_COMPACT);
    json_decref(value);
    embed(frame, "/*STYLE*/", "/*STYLE_HASH*/", ha_page_css);
    embed(frame, "/*SCRIPT*/", "/*SCRIPT_HASH*/", ha_page_js);
    g_string_replace(frame, "/*DATA*/", data->str, 1);
    return ha_replace_file(path, HA_HTML_FILE, frame->str, frame->len, error);
}
