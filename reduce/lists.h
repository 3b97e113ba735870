/* Small helpers over GLib's containers. */
#ifndef HA_LISTS_H
#define HA_LISTS_H

#include "table.h"

#define HA_FOR(type, item, pointers)                                                                                   \
    for (type **item##_at = (type **)(pointers)->pdata, *item;                                                         \
         item##_at && item##_at < (type **)(pointers)->pdata + (pointers)->len && (item = *item##_at, true);           \
         item##_at++)

/* A hash-table key for a name, which may be NULL, and two numbers. */
void *ha_key(const char *name, int64_t a, int64_t b);

/* The list under a key in a table of GPtrArrays, made if need be. */
GHashTable *ha_lists_new(void);
GPtrArray *ha_list_at(GHashTable *lists, void *key);

/* Sorts an array of int64_t and returns its lower median; HA_NONE if it is empty. */
int64_t ha_median(GArray *numbers);

#endif
