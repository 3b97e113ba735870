/* Tables of 8-byte cells with a schema, so that packing, HDF5 and JSON are each written once for all of them. */
#ifndef HA_TABLE_H
#define HA_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "wire.h"

#define HA_NONE (-1) /* an INT or TIME that is not known; an unknown TEXT is NULL */

typedef int64_t ha_INT;
typedef int64_t ha_TIME; /* see clock.h */
typedef uint64_t ha_HASH;
typedef const char *ha_TEXT;

typedef enum { HA_INT, HA_TIME, HA_HASH, HA_TEXT } ha_type;

typedef union {
    int64_t number;
    const char *text;
} ha_cell;

typedef struct {
    const char *name;
    ha_type type;
} ha_column;

typedef struct {
    const char *name;
    const char *description;
    const ha_column *columns;
    size_t width;
} ha_schema;

/* Turns a column list into the initialiser of a row whose cells are all unknown. */
#define HA_BLANK_INT HA_NONE
#define HA_BLANK_TIME HA_NONE
#define HA_BLANK_HASH 0
#define HA_BLANK_TEXT NULL
#define HA_AS_BLANK(type, name) .name = HA_BLANK_##type,

/* A column list is a macro that applies its argument to (type, name) pairs. These make a row type and a schema. */
#define HA_AS_FIELD(type, name) ha_##type name;
#define HA_AS_COLUMN(type, name) {#name, HA_##type},
#define HA_AS_ONE(type, name) +1
#define HA_AS_ENUM(id, name) id,
#define HA_AS_NAME(id, name) name,

/* A table list applies its argument to (name, row type, column list, description). */
#define HA_AS_ROW_TYPE(name, row, COLUMNS, description)                                                                \
    typedef struct {                                                                                                   \
        COLUMNS(HA_AS_FIELD)                                                                                           \
    } row;
#define HA_AS_TABLE(name, row, COLUMNS, description) GArray *name;
#define HA_AS_SCHEMA(name, row, COLUMNS, description)                                                                  \
    {#name, description, (const ha_column[]){COLUMNS(HA_AS_COLUMN)}, 0 COLUMNS(HA_AS_ONE)},

/* Tables that share the lifetime of their text. It heads a struct whose next members are the GArrays, in schema
 * order. The store owns the rows and every string that ha_keep or ha_format returned. */
typedef struct {
    const ha_schema *schemas;
    size_t count;
    GStringChunk *text;
    GSList *adopted_text;
    const char **recent_text; /* by hash; NULL until needed */
} ha_store;

void ha_store_init(ha_store *store, const ha_schema *schemas, size_t count);
void ha_store_clear(ha_store *store);
/* Drops every row, but not the text. */
void ha_store_drop_rows(ha_store *store);
/* Frees the text, which nothing may refer to any more. */
void ha_store_drop_text(ha_store *store);
GArray *ha_store_table(const ha_store *store, size_t index);
const ha_schema *ha_schema_of(const ha_store *store, const GArray *table);

/* Appends the rows of `from` and takes over its text. `from` is left cleared. */
void ha_store_absorb(ha_store *into, ha_store *from);

void ha_store_pack(const ha_store *store, GString *out);
/* Appends what ha_store_pack wrote. On malformed bytes it returns false, and the store is only fit to be cleared. */
bool ha_store_unpack(ha_store *store, ha_wire *in);

/* A copy owned by the store, shared with an equal string if that was kept recently. NULL stays NULL. */
const char *ha_keep(ha_store *store, const char *text);
const char *ha_format(ha_store *store, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a row whose cells are all unknown. The pointer is valid until the table next grows. */
void *ha_add_row(const ha_store *store, GArray *table);

static inline ha_cell *ha_cells(const GArray *table, const ha_schema *schema, size_t row)
{
    return (ha_cell *)(void *)table->data + row * schema->width;
}

#define HA_AT(type, array, index) (&g_array_index(array, type, index))
#define HA_INDEX(type, array, item) ((int)((item)-HA_AT(type, array, 0)))
#define HA_EACH(type, item, array)                                                                                     \
    for (type *item = (type *)(void *)(array)->data; item && item < (type *)(void *)(array)->data + (array)->len;      \
         item++)
#define HA_ARRAY(type) g_array_new(FALSE, TRUE, sizeof(type))
#define HA_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For sorting arrays of int64_t, and of strings. */
int ha_compare_numbers(const void *a, const void *b);
int ha_compare_strings(const void *a, const void *b);

/* For comparison functions: returns from the caller unless `order` is a tie. */
#define HA_RETURN_UNLESS_TIED(order)                                                                                   \
    do {                                                                                                               \
        int decided = (order);                                                                                         \
        if (decided)                                                                                                   \
            return decided;                                                                                            \
    } while (0)

static inline bool ha_same(const char *a, const char *b)
{
    return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}

/* Whether two cells are both known and differ. */
static inline bool ha_clash(int64_t a, int64_t b)
{
    return a != HA_NONE && b != HA_NONE && a != b;
}

static inline bool ha_text_clash(const char *a, const char *b)
{
    return a && b && !ha_same(a, b);
}

/* Sets a cell that is not yet known. */
static inline void ha_fill(int64_t *cell, int64_t value)
{
    if (*cell == HA_NONE)
        *cell = value;
}

static inline void ha_fill_text(const char **cell, const char *value)
{
    if (!*cell)
        *cell = value;
}

/* The lower of two cells, where an unknown one does not count. */
static inline int64_t ha_least(int64_t a, int64_t b)
{
    return a == HA_NONE ? b : b == HA_NONE ? a : MIN(a, b);
}

#endif
