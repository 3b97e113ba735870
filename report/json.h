/* Results as Jansson values. The caller owns what these return. */
#ifndef HA_JSON_H
#define HA_JSON_H

#include <jansson.h>

#include "report.h"

json_t *ha_json_of_cell(ha_type type, ha_cell cell);

/* A row as an object with a key for each column. */
json_t *ha_json_of_row(const ha_store *store, const GArray *table, size_t row);
json_t *ha_json_of_table(const ha_store *store, const GArray *table);
json_t *ha_json_of_finding(const ha_result *result, size_t finding);

/* What `--json` prints. */
json_t *ha_json_of_result(const ha_result *result);

/* Takes the value. */
void ha_dump_json(json_t *value, FILE *out);

#endif
