#include "same_parse.h"

/* Every cell by value, since the packed form depends on which strings share memory. */
static GString *dump(const ha_summary *summary)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < summary->store.count; i++) {
        const ha_schema *schema = &summary->store.schemas[i];
        const GArray *table = ha_store_table(&summary->store, i);
        ha_put_number(out, table->len);
        for (size_t cell = 0; cell < table->len * schema->width; cell++) {
            ha_cell value = ha_cells(table, schema, 0)[cell];
            if (schema->columns[cell % schema->width].type == HA_TEXT)
                ha_put_text(out, value.text ? value.text : "");
            else
                ha_put_number(out, value.number);
        }
    }
    HA_EACH (ha_channel, channel, summary->channels) {
        g_autofree ha_call *calls = g_new(ha_call, (size_t)channel->length);
        ha_sequence_calls(g_hash_table_lookup(summary->sequences, GSIZE_TO_POINTER(channel->sequence)), 0,
                          channel->length, calls);
        for (int64_t i = 0; i < channel->length; i++) {
            ha_put_bytes(out, &calls[i].op, sizeof calls[i].op);
            ha_put_number(out, calls[i].line);
            ha_put_number(out, calls[i].time);
        }
    }
    return out;
}

bool ha_parses_the_same(const ha_rules *rules, const char *path, const char *text, size_t size, int64_t *operators)
{
    g_autoptr(ha_summary) tuned = ha_parse_text(path, text, size, &(ha_parse_options){.rules = rules});
    g_autoptr(ha_summary) plain =
        ha_parse_text(path, text, size, &(ha_parse_options){.rules = rules, .patterns_only = true});
    g_autoptr(GString) tuned_rows = dump(tuned);
    g_autoptr(GString) plain_rows = dump(plain);
    for (guint i = 0; operators && i < tuned->channels->len; i++)
        *operators += HA_AT(ha_channel, tuned->channels, i)->length;
    return g_string_equal(tuned_rows, plain_rows);
}
