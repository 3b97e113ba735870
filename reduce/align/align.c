#include "lane.h"

enum { OPERATORS_PER_THREAD = 100000 };

static const ha_schema plan_schemas[] = {HA_PLAN_TABLES(HA_AS_SCHEMA)};
static const ha_schema alignment_schemas[] = {HA_ALIGNMENT_TABLES(HA_AS_SCHEMA)};

void ha_plan_init(ha_plan *plan)
{
    ha_store_init(&plan->store, plan_schemas, G_N_ELEMENTS(plan_schemas));
}

void ha_alignment_init(ha_alignment *alignment)
{
    ha_store_init(&alignment->store, alignment_schemas, G_N_ELEMENTS(alignment_schemas));
}

/* `keys` is scratch space that is reused, since fresh memory costs more than the comparison. */
static void align_classes(ha_aligned_lane *lane, GArray *keys)
{
    ha_track *reference = &lane->reference->track;
    g_array_set_size(keys, (guint)(2 * reference->length));
    reference->keys = HA_AT(uint64_t, keys, 0);
    ha_sequence_keys(reference->sequence, reference->keys, NULL);
    HA_EACH (ha_aligned_class, each, lane->classes) {
        if (each == lane->reference) {
            each->script = (ha_script){true, 0, reference->length, 0, reference->length, 0, HA_ARRAY(ha_edit)};
            continue;
        }
        ha_track track = each->track;
        track.keys = reference->keys + reference->length;
        ha_sequence_keys(track.sequence, track.keys, NULL);
        each->script = ha_align_track(reference, &track);
    }
}

static void align_lane(const ha_plan *plan, guint first, GHashTable *sequences, GArray *keys, ha_alignment *out)
{
    g_autoptr(GArray) classes = HA_ARRAY(ha_aligned_class);
    ha_aligned_lane lane = {HA_AT(ha_class, plan->classes, first)->lane, classes, NULL, out};
    bool asked_for = false;
    for (guint row = first; row < plan->classes->len && HA_AT(ha_class, plan->classes, row)->lane == lane.id; row++) {
        const ha_class *class = HA_AT(ha_class, plan->classes, row);
        const ha_sequence *sequence = g_hash_table_lookup(sequences, GSIZE_TO_POINTER(class->sequence));
        ha_aligned_class each = {{class, sequence, NULL, class->length}, .class_row = row, .column = HA_NONE};
        g_array_append_val(classes, each);
        asked_for |= class->shown != HA_NONE;
    }
    HA_EACH (ha_aligned_class, each, classes) {
        const ha_class *class = each->track.class, *best = lane.reference ? lane.reference->track.class : NULL;
        if (!best || class->length > best->length || (class->length == best->length && class->members > best->members))
            lane.reference = each;
    }
    if (!lane.reference)
        return;
    align_classes(&lane, keys);

    const ha_view *view = HA_AT(ha_view, plan->views, 0);
    int64_t centre = ha_add_sites(&lane), last = lane.reference->track.length - 1;
    if (asked_for && (view->position != HA_NONE || centre == HA_NONE))
        centre = view->position == HA_NONE ? last : MIN(view->position - 1, last);
    if (centre != HA_NONE)
        ha_add_view(&lane, centre, view->context);
    HA_EACH (ha_aligned_class, each, classes) {
        const ha_script *script = &each->script;
        int64_t shortfall = script->own_end == each->track.length ? last + 1 - script->end : 0;
        ha_outcome outcome = {each->class_row, script->aligned, script->gaps, shortfall, each->column};
        g_array_append_val(out->outcomes, outcome);
        g_array_unref(script->edits);
    }
}

void ha_align(const ha_plan *plan, int owner, GHashTable *sequences, int threads, ha_alignment *alignment)
{
    g_autoptr(GArray) firsts = HA_ARRAY(guint);
    int64_t operators = 0;
    for (guint row = 0; row < plan->classes->len; row++) {
        const ha_class *class = HA_AT(ha_class, plan->classes, row);
        operators += class->owner == owner ? class->length : 0;
        if (class->owner == owner && (row == 0 || class[-1].lane != class->lane))
            g_array_append_val(firsts, row);
    }
#pragma omp parallel num_threads((int)CLAMP(operators / OPERATORS_PER_THREAD, 1, threads))
    {
        ha_alignment own;
        ha_alignment_init(&own);
        g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
#pragma omp for schedule(dynamic) nowait
        for (guint i = 0; i < firsts->len; i++)
            align_lane(plan, *HA_AT(guint, firsts, i), sequences, keys, &own);
#pragma omp critical
        ha_store_absorb(&alignment->store, &own.store);
    }
}
