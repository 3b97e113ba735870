/* Lists the settings and versions that differ between ranks. */
#include "conclude.h"

static int by_setting(const void *a, const void *b)
{
    const ha_setting_row *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(strcmp(left->name, right->name));
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->processes, left->processes));
    return strcmp(left->value, right->value);
}

void ha_add_differing_settings(ha_result *result, const ha_job *job)
{
    g_autoptr(GHashTable) holders = ha_lists_new();
    g_autoptr(GHashTable) values_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) rows = HA_ARRAY(ha_setting_row);
    HA_FOR (ha_rank, rank, job->chosen->ranks) {
        HA_FOR (ha_log_setting, setting, rank->settings) {
            GPtrArray *ranks = ha_list_at(holders, ha_key(setting->name, g_str_hash(setting->value), 0));
            if (!ranks->len) {
                g_array_append_vals(rows, &(ha_setting_row){setting->name, setting->value, 0, NULL}, 1);
                g_hash_table_insert(
                    values_by_name, (void *)setting->name,
                    GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(values_by_name, setting->name)) + 1));
            }
            g_ptr_array_add(ranks, rank);
        }
    }
    HA_EACH (ha_setting_row, row, rows) {
        const GPtrArray *ranks = ha_list_at(holders, ha_key(row->name, g_str_hash(row->value), 0));
        if (GPOINTER_TO_INT(g_hash_table_lookup(values_by_name, row->name)) > 1)
            g_array_append_vals(result->settings,
                                &(ha_setting_row){row->name, row->value, ranks->len, ha_rank_list(job, ranks)}, 1);
    }
    g_array_sort(result->settings, by_setting);
}
