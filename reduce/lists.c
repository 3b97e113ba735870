#include "lists.h"

#include <xxhash.h>

void *ha_key(const char *name, int64_t a, int64_t b)
{
    const int64_t numbers[] = {a, b};
    return GSIZE_TO_POINTER(
        XXH3_64bits_withSeed(name ? name : "", name ? strlen(name) : 0, XXH3_64bits(numbers, sizeof numbers)));
}

GHashTable *ha_lists_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *ha_list_at(GHashTable *lists, void *key)
{
    GPtrArray *list = g_hash_table_lookup(lists, key);
    if (!list)
        g_hash_table_insert(lists, key, list = g_ptr_array_new());
    return list;
}

int64_t ha_median(GArray *numbers)
{
    g_array_sort(numbers, ha_compare_numbers);
    return numbers->len ? *HA_AT(int64_t, numbers, (numbers->len - 1) / 2) : HA_NONE;
}
