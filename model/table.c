#include "table.h"

#include <stdarg.h>
#include <xxhash.h>

_Static_assert(sizeof(ha_TEXT) == sizeof(ha_INT), "rows are read as arrays of equal cells");

enum { TEXT_BLOCK = 64 * 1024, NEW_TEXT = 0, RECENT_TEXTS = 4096 };

static GArray **tables_of(const ha_store *store)
{
    return (GArray **)(void *)(store + 1);
}

void ha_store_init(ha_store *store, const ha_schema *schemas, size_t count)
{
    *store = (ha_store){schemas, count, g_string_chunk_new(TEXT_BLOCK), NULL, NULL};
    for (size_t i = 0; i < count; i++)
        tables_of(store)[i] = g_array_new(FALSE, FALSE, (guint)(schemas[i].width * sizeof(ha_cell)));
}

void ha_store_clear(ha_store *store)
{
    for (size_t i = 0; i < store->count; i++)
        g_array_unref(tables_of(store)[i]);
    g_clear_pointer(&store->text, g_string_chunk_free);
    g_slist_free_full(store->adopted_text, (GDestroyNotify)g_string_chunk_free);
    g_free(store->recent_text);
    *store = (ha_store){0};
}

void ha_store_drop_rows(ha_store *store)
{
    for (size_t i = 0; i < store->count; i++)
        g_array_set_size(tables_of(store)[i], 0);
}

void ha_store_drop_text(ha_store *store)
{
    g_string_chunk_clear(store->text);
    g_clear_pointer(&store->recent_text, g_free);
}

GArray *ha_store_table(const ha_store *store, size_t index)
{
    return tables_of(store)[index];
}

void ha_store_absorb(ha_store *into, ha_store *from)
{
    for (size_t i = 0; i < into->count; i++) {
        GArray *ours = tables_of(into)[i], *theirs = tables_of(from)[i];
        if (ours->len) {
            g_array_append_vals(ours, theirs->data, theirs->len);
        } else {
            tables_of(into)[i] = theirs;
            tables_of(from)[i] = ours;
        }
    }
    GSList *text = g_slist_prepend(g_steal_pointer(&from->adopted_text), g_steal_pointer(&from->text));
    into->adopted_text = g_slist_concat(text, into->adopted_text);
    ha_store_clear(from);
}

/* A string travels once; later cells give its ordinal. */
static void put_text_cell(GString *out, GHashTable *ordinals, const char *text)
{
    int64_t ordinal = text ? (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(ordinals, text)) : HA_NONE;
    ha_put_number(out, ordinal);
    if (text && ordinal == NEW_TEXT) {
        g_hash_table_insert(ordinals, (void *)text, GSIZE_TO_POINTER(g_hash_table_size(ordinals) + 1));
        ha_put_text(out, text);
    }
}

static const char *get_text_cell(ha_store *store, ha_wire *in, GPtrArray *seen)
{
    int64_t ordinal = ha_get_number(in);
    if (ordinal == NEW_TEXT) {
        g_ptr_array_add(seen, g_string_chunk_insert(store->text, ha_get_text(in)));
        ordinal = seen->len;
    }
    in->bad |= ordinal < HA_NONE || ordinal > seen->len;
    return in->bad || ordinal == HA_NONE ? NULL : seen->pdata[ordinal - 1];
}

void ha_store_pack(const ha_store *store, GString *out)
{
    g_autoptr(GHashTable) ordinals = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < store->count; i++) {
        const ha_schema *schema = &store->schemas[i];
        const GArray *table = tables_of(store)[i];
        ha_put_number(out, table->len);
        for (size_t row = 0; row < table->len; row++) {
            const ha_cell *cells = ha_cells(table, schema, row);
            for (size_t c = 0; c < schema->width; c++) {
                if (schema->columns[c].type == HA_TEXT)
                    put_text_cell(out, ordinals, cells[c].text);
                else
                    ha_put_number(out, cells[c].number);
            }
        }
    }
}

bool ha_store_unpack(ha_store *store, ha_wire *in)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (size_t i = 0; i < store->count; i++) {
        const ha_schema *schema = &store->schemas[i];
        for (int64_t rows = ha_get_number(in); rows > 0 && !in->bad; rows--) {
            ha_cell *cells = ha_add_row(store, tables_of(store)[i]);
            for (size_t c = 0; c < schema->width; c++) {
                if (schema->columns[c].type == HA_TEXT)
                    cells[c].text = get_text_cell(store, in, seen);
                else
                    cells[c].number = ha_get_number(in);
            }
        }
    }
    return !in->bad;
}

/* A small table that forgets stays in the processor's cache, where one of every string would not. */
const char *ha_keep(ha_store *store, const char *text)
{
    if (!text)
        return NULL;
    if (!store->recent_text)
        store->recent_text = g_new0(const char *, RECENT_TEXTS);
    size_t size = strlen(text);
    const char **recent = &store->recent_text[XXH3_64bits(text, size) % RECENT_TEXTS];
    if (!*recent || strcmp(*recent, text) != 0)
        *recent = g_string_chunk_insert_len(store->text, text, (gssize)size);
    return *recent;
}

const char *ha_format(ha_store *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ha_keep(store, text);
}

const ha_schema *ha_schema_of(const ha_store *store, const GArray *table)
{
    const ha_schema *schema = store->schemas;
    for (GArray **other = tables_of(store); *other != table; other++)
        schema++;
    return schema;
}

void *ha_add_row(const ha_store *store, GArray *table)
{
    const ha_schema *schema = ha_schema_of(store, table);
    g_array_set_size(table, table->len + 1);
    ha_cell *cells = ha_cells(table, schema, table->len - 1);
    for (size_t c = 0; c < schema->width; c++)
        cells[c] = schema->columns[c].type == HA_TEXT ? (ha_cell){.text = NULL} : (ha_cell){.number = HA_NONE};
    return cells;
}

int ha_compare_numbers(const void *a, const void *b)
{
    return HA_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int ha_compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
