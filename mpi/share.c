#include "share.h"

enum { BUNDLES_PER_PART = 8 };

typedef struct {
    void *key;
    int64_t bytes;
} bundle;

int ha_give_to_idlest(int64_t *loads, int parts, int64_t bytes)
{
    int idlest = 0;
    for (int part = 1; part < parts; part++)
        idlest = loads[part] < loads[idlest] ? part : idlest;
    loads[idlest] += bytes;
    return idlest;
}

static int largest_first(const void *a, const void *b)
{
    return HA_ORDER(((const bundle *)b)->bytes, ((const bundle *)a)->bytes);
}

static int64_t value_at(GHashTable *table, uint64_t key)
{
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
}

GArray *ha_share_of_units(const GArray *units, int part, int parts)
{
    if (parts == 1)
        return g_array_ref((GArray *)units);
    int64_t total = 0;
    g_autoptr(GHashTable) node_bytes = g_hash_table_new(NULL, NULL);
    HA_EACH (ha_unit, unit, units) {
        total += unit->bytes;
        g_hash_table_insert(node_bytes, GSIZE_TO_POINTER(unit->node),
                            GSIZE_TO_POINTER(value_at(node_bytes, unit->node) + unit->bytes));
    }
    g_autoptr(GArray) bundles = HA_ARRAY(bundle);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_autofree uint64_t *keys = g_new0(uint64_t, units->len + 1);
    for (guint i = 0; i < units->len; i++) {
        const ha_unit *unit = HA_AT(ha_unit, units, i);
        bool whole_node = value_at(node_bytes, unit->node) <= total / parts / BUNDLES_PER_PART;
        keys[i] = whole_node ? unit->node : i;
        if (g_hash_table_add(owners, GSIZE_TO_POINTER(keys[i])))
            g_array_append_vals(
                bundles,
                &(bundle){GSIZE_TO_POINTER(keys[i]), whole_node ? value_at(node_bytes, unit->node) : unit->bytes}, 1);
    }
    g_array_sort(bundles, largest_first);
    g_autofree int64_t *loads = g_new0(int64_t, (size_t)parts);
    HA_EACH (bundle, each, bundles)
        g_hash_table_insert(owners, each->key, GINT_TO_POINTER(ha_give_to_idlest(loads, parts, each->bytes)));

    GArray *own = HA_ARRAY(ha_unit);
    for (guint i = 0; i < units->len; i++)
        if (value_at(owners, keys[i]) == part)
            g_array_append_vals(own, HA_AT(ha_unit, units, i), 1);
    return own;
}
