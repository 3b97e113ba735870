/* Lays out a lane's operators around one position, with a column for each group of classes that agree there. */
#include <xxhash.h>

#include "lane.h"

enum { MOST_COLUMNS = 6, MOST_ADDED = 4 };

/* One row of the view: the reference's operator `at`, or the `added`-th that some class has just before it. */
typedef struct {
    int64_t at, added;
} step;

typedef struct {
    ha_aligned_class *first;
    uint64_t content;
    int64_t members, number;
} column;

static int64_t position_at(const ha_aligned_class *class, step row)
{
    const ha_edit *edit;
    int64_t position = ha_own_position(&class->script, row.at, &edit);
    if (row.added != HA_NONE)
        return edit && !edit->taken && row.added < edit->given ? edit->own_at + row.added : HA_NONE;
    /* Past a parting of the ways, the operators are simply set side by side. */
    if (class->script.aligned && row.at >= class->script.end)
        position = class->script.own_end + row.at - class->script.end;
    return position < class->track.length ? position : HA_NONE;
}

static GArray *steps_around(const ha_aligned_lane *lane, int64_t centre, int64_t context)
{
    GArray *steps = HA_ARRAY(step);
    for (int64_t at = MAX(0, centre - context); at <= MIN(centre + context, lane->reference->track.length - 1); at++) {
        int64_t most = 0;
        HA_EACH (ha_aligned_class, each, lane->classes) {
            const ha_edit *edit;
            ha_own_position(&each->script, at, &edit);
            most = edit && !edit->taken ? MAX(most, edit->given) : most;
        }
        for (int64_t added = 0; added < MIN(most, MAX(MOST_ADDED, context)); added++)
            g_array_append_vals(steps, &(step){at, added}, 1);
        g_array_append_vals(steps, &(step){at, HA_NONE}, 1);
    }
    return steps;
}

/* A call per step, with no file where the class has none. The caller frees them. */
static ha_call *calls_at(const ha_aligned_class *class, const GArray *steps)
{
    int64_t first = HA_NONE, last = HA_NONE;
    HA_EACH (step, row, steps) {
        first = ha_least(first, position_at(class, *row));
        last = MAX(last, position_at(class, *row));
    }
    ha_call *calls = g_new0(ha_call, steps->len);
    if (first == HA_NONE)
        return calls;
    g_autofree ha_call *decoded = g_new(ha_call, (size_t)(last - first + 1));
    ha_sequence_calls(class->track.sequence, first, last - first + 1, decoded);
    for (guint i = 0; i < steps->len; i++) {
        int64_t position = position_at(class, *HA_AT(step, steps, i));
        if (position != HA_NONE)
            calls[i] = decoded[position - first];
    }
    return calls;
}

static int heaviest_first(const void *a, const void *b)
{
    return HA_ORDER(((const column *)b)->members, ((const column *)a)->members);
}

/* Leaves in each class's `column` the number of its group. */
static GArray *group_classes(ha_aligned_lane *lane, const GArray *steps)
{
    GArray *columns = HA_ARRAY(column);
    g_autoptr(GHashTable) by_content = g_hash_table_new(NULL, NULL);
    HA_EACH (ha_aligned_class, each, lane->classes) {
        if (each->track.class->shown == 0)
            continue;
        g_autofree ha_call *calls = calls_at(each, steps);
        uint64_t content = 0;
        for (guint i = 0; i < steps->len; i++)
            content = XXH3_64bits_withSeed(&calls[i].op, sizeof(ha_op), content);
        if (!g_hash_table_contains(by_content, GSIZE_TO_POINTER(content))) {
            g_hash_table_insert(by_content, GSIZE_TO_POINTER(content), GUINT_TO_POINTER(columns->len));
            g_array_append_vals(columns, &(column){each, content, 0, columns->len}, 1);
        }
        each->column = GPOINTER_TO_UINT(g_hash_table_lookup(by_content, GSIZE_TO_POINTER(content)));
        HA_AT(column, columns, each->column)->members += each->track.class->members;
    }
    return columns;
}

static bool is_within(const ha_aligned_class *class, step row)
{
    return class->script.aligned && row.at >= class->script.start && row.at < class->script.end;
}

void ha_add_view(ha_aligned_lane *lane, int64_t centre, int64_t context)
{
    ha_store *store = &lane->out->store;
    g_autoptr(GArray) steps = steps_around(lane, centre, context);
    g_autoptr(GArray) columns = group_classes(lane, steps);
    g_array_sort(columns, heaviest_first);
    g_autofree int64_t *places = g_new0(int64_t, columns->len + 1);
    g_autofree ha_call *usual = columns->len ? calls_at(HA_AT(column, columns, 0)->first, steps) : NULL;
    for (guint c = 0, shown = 0; c < columns->len; c++) {
        const column *each = HA_AT(column, columns, c);
        /* Of many columns, the heaviest and the lightest are the telling ones. */
        places[each->number] = c == 0 || c + MOST_COLUMNS > columns->len ? (int64_t)shown++ : HA_NONE;
        if (places[each->number] == HA_NONE)
            continue;
        g_autofree ha_call *calls = calls_at(each->first, steps);
        for (guint i = 0; i < steps->len; i++) {
            step row = *HA_AT(step, steps, i);
            bool comparable = (calls[i].file || is_within(each->first, row)) &&
                              (usual[i].file || is_within(HA_AT(column, columns, 0)->first, row));
            ha_view_cell cell = {lane->id,
                                 i,
                                 places[each->number],
                                 comparable && memcmp(&calls[i].op, &usual[i].op, sizeof(ha_op)) != 0,
                                 HA_NONE,
                                 .time = HA_NONE,
                                 .line = HA_NONE};
            if (calls[i].file) {
                cell.position = position_at(each->first, row) + 1;
                cell.time = calls[i].time;
                cell.file = ha_keep(store, calls[i].file);
                cell.line = calls[i].line;
                cell.text = ha_op_text(store, &calls[i].op);
            }
            g_array_append_val(lane->out->cells, cell);
        }
    }
    HA_EACH (ha_aligned_class, each, lane->classes)
        each->column = each->column == HA_NONE ? HA_NONE : places[each->column];
}
