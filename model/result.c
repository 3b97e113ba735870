#include "result.h"

static const ha_schema schemas[] = {HA_RESULT_TABLES(HA_AS_SCHEMA)};

ha_result *ha_result_new(void)
{
    ha_result *result = g_new0(ha_result, 1);
    ha_store_init(&result->store, schemas, G_N_ELEMENTS(schemas));
    return result;
}

void ha_result_free(ha_result *result)
{
    if (result)
        ha_store_clear(&result->store);
    g_free(result);
}

void ha_result_own_text(ha_result *result)
{
    ha_store *store = &result->store;
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < store->count; i++) {
        const GArray *table = ha_store_table(store, i);
        for (size_t c = 0; c < schemas[i].width; c++) {
            for (size_t row = 0; schemas[i].columns[c].type == HA_TEXT && row < table->len; row++) {
                const char **text = &ha_cells(table, &schemas[i], row)[c].text;
                char *copy = *text && **text ? g_hash_table_lookup(copies, *text) : NULL;
                if (*text && **text && !copy) {
                    g_autofree char *clean = ha_printable(*text);
                    g_hash_table_insert(copies, (void *)*text, copy = g_string_chunk_insert(store->text, clean));
                }
                *text = copy && *copy ? copy : NULL;
            }
        }
    }
}

ha_exit ha_exit_for(const char *verdict)
{
    return ha_same(verdict, HA_CLEAN) ? HA_EXIT_CLEAN : ha_same(verdict, HA_FAULT) ? HA_EXIT_FAULT : HA_EXIT_UNDECIDED;
}
