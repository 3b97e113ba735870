/* Collects, for each place where a class departs from the reference, what every class has there. */
#include "lane.h"

enum { CHANGES_KEPT = 8, GAPS_KEPT = 3, CHANGES_TRIED = 64, DETAILED_PER_SIDE = 4, WITNESSES_ASKED = 4 };

typedef enum { CHANGE, MISSING, ADDED } departure;

typedef struct {
    int64_t at;
    departure kind;
} site;

static departure site_kind(const ha_edit *edit)
{
    return ha_is_change(edit) ? CHANGE : edit->taken ? MISSING : ADDED;
}

static int by_position(const void *a, const void *b)
{
    const site *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(left->at, right->at));
    return HA_ORDER(left->kind, right->kind);
}

static ha_call call_at(const ha_aligned_class *class, int64_t position)
{
    ha_call call;
    ha_sequence_calls(class->track.sequence, MIN(position, class->track.length - 1), 1, &call);
    return call;
}

/* Whether some class has an operator near `at` that the reference lacks: then the reference lost a line there. */
static bool reference_lost_line(const ha_aligned_lane *lane, int64_t at)
{
    HA_EACH (ha_aligned_class, each, lane->classes) {
        for (int64_t near = at - 1; near <= at + 1; near++) {
            const ha_edit *edit;
            ha_own_position(&each->script, near, &edit);
            if (edit && !edit->taken)
                return true;
        }
    }
    return false;
}

/* The members that cover a position: all, and those that have the reference's operator there. */
typedef struct {
    int64_t all, with_reference;
    bool reference_lost_line;
} witnesses;

static witnesses witnesses_at(const ha_aligned_lane *lane, int64_t at)
{
    witnesses count = {0, 0, reference_lost_line(lane, at)};
    HA_EACH (ha_aligned_class, each, lane->classes) {
        const ha_edit *edit;
        int64_t members = ha_own_position(&each->script, at, &edit) == HA_NONE ? 0 : each->track.class->members;
        count.all += members;
        count.with_reference += edit && edit->taken ? 0 : members;
    }
    return count;
}

/* A key for each of the class's operators. The caller frees them. */
static uint64_t *keys_of(const ha_aligned_class *class)
{
    uint64_t *keys = g_new(uint64_t, (size_t) class->track.length);
    ha_sequence_keys(class->track.sequence, keys, NULL);
    return keys;
}

/* Whether third classes have the odd side's operator, though the other side lost or never reached it. */
static bool is_known_to_others(const ha_aligned_lane *lane, const ha_aligned_class *class, const ha_edit *edit,
                               bool reference_is_odd)
{
    g_autofree uint64_t *odd = keys_of(reference_is_odd ? lane->reference : class);
    uint64_t key = odd[reference_is_odd ? edit->at : edit->own_at];
    int asked = 0;
    HA_EACH (ha_aligned_class, each, lane->classes) {
        if (each == class || each == lane->reference || asked++ >= WITNESSES_ASKED)
            continue;
        g_autofree uint64_t *keys = keys_of(each);
        if (ha_occurrences(&(ha_track){.keys = keys, .length = each->track.length}, key))
            return true;
    }
    return false;
}

/* Two tracks that each lost a line look like a change, and so does a long loss that ends in phase with the loop. */
static bool is_believable(const ha_aligned_lane *lane, const ha_aligned_class *class, const ha_edit *edit,
                          witnesses count)
{
    if (!edit->believable || !edit->may_be_loss)
        return edit->believable;

    int order = HA_ORDER(2 * count.with_reference, count.all);
    bool foreign = (order >= 0 && edit->foreign_to_reference) || (order <= 0 && edit->foreign_to_track);
    ha_op theirs = call_at(lane->reference, edit->at).op, ours = call_at(class, edit->own_at).op;
    return foreign && (edit->anchored || class->track.class->stalled) &&
           ((theirs.kind == ours.kind && theirs.count == ours.count) ||
            (edit->anchored && class->track.class->stalled && count.all > 3 && order != 0 &&
             !count.reference_lost_line)) &&
           (order == 0 || !is_known_to_others(lane, class, edit, order < 0));
}

/* Fills a side's position and presence. Returns false if the class has no say at this site. */
static bool take_side(const ha_aligned_lane *lane, const ha_aligned_class *class, site where, witnesses count,
                      ha_side *side)
{
    const ha_edit *edit;
    int64_t position = ha_own_position(&class->script, where.at, &edit);
    bool departs = edit && edit->at == where.at && site_kind(edit) == where.kind;
    if (departs ? where.kind == CHANGE && !is_believable(lane, class, edit, count)
                : position == HA_NONE || (edit && edit->taken))
        return false;
    side->position = departs ? edit->own_at : position;
    side->absent = where.kind == (departs ? MISSING : ADDED);
    side->key = departs && !side->absent;
    return true;
}

static void describe_side(ha_aligned_lane *lane, const ha_aligned_class *class, ha_side *side)
{
    ha_store *store = &lane->out->store;
    ha_call call = call_at(class, side->position);
    side->time = call.time;
    side->file = ha_keep(store, call.file);
    side->line = call.line;
    side->text = ha_op_text(store, &call.op);
    side->key = side->absent ? 0 : g_str_hash(side->text) | UINT64_C(1) << 32;
    g_autofree uint64_t *keys = keys_of(class);
    ha_track track = {.keys = keys, .length = class->track.length};
    side->habit = ha_occurrences(&track, keys[MIN(side->position, track.length - 1)]);
}

/* Returns whether the classes really disagree there. */
static bool add_site(ha_aligned_lane *lane, site where, int64_t number)
{
    GArray *sides = lane->out->sides;
    guint first = sides->len;
    int64_t described = 0;
    witnesses count = witnesses_at(lane, where.at);
    ha_side like_reference = {0};
    bool disagree = false;
    HA_EACH (ha_aligned_class, each, lane->classes) {
        ha_side side = {lane->id, number, each->class_row, .time = HA_NONE};
        if (!take_side(lane, each, where, count, &side))
            continue;
        bool departs = side.key || (side.absent && where.kind == MISSING);
        disagree |= departs;
        /* Thousands of classes may agree with the reference, and a few speak for them. */
        if (departs || described++ < DETAILED_PER_SIDE) {
            describe_side(lane, each, &side);
            like_reference = departs ? like_reference : side;
        } else {
            side.key = like_reference.key;
            side.text = like_reference.text;
            side.habit = like_reference.habit;
        }
        side.position++;
        g_array_append_val(sides, side);
    }
    if (!disagree)
        g_array_set_size(sides, first);
    return disagree;
}

/* Each class's first believable changes, or its last gaps. */
static GArray *candidate_sites(const ha_aligned_lane *lane, bool changes)
{
    GArray *sites = HA_ARRAY(site);
    HA_EACH (ha_aligned_class, each, lane->classes) {
        const GArray *edits = each->script.edits;
        for (guint i = 0, taken = 0; i < edits->len && taken < GAPS_KEPT; i++) {
            const ha_edit *edit = HA_AT(ha_edit, edits, changes ? i : edits->len - 1 - i);
            if (changes ? !edit->believable : ha_is_change(edit))
                continue;
            g_array_append_vals(sites, &(site){edit->at, site_kind(edit)}, 1);
            taken++;
        }
    }
    g_array_sort(sites, by_position);
    guint kept = 0;
    HA_EACH (site, each, sites)
        if (!kept || by_position(each, HA_AT(site, sites, kept - 1)))
            *HA_AT(site, sites, kept++) = *each;
    return g_array_set_size(sites, kept);
}

int64_t ha_add_sites(ha_aligned_lane *lane)
{
    int64_t centre = HA_NONE, number = 0;
    g_autoptr(GArray) changes = candidate_sites(lane, true);
    for (guint i = 0; i < MIN(changes->len, CHANGES_TRIED) && number < CHANGES_KEPT; i++) {
        if (add_site(lane, *HA_AT(site, changes, i), number)) {
            ha_fill(&centre, HA_AT(site, changes, i)->at);
            number++;
        }
    }
    const ha_class *class = lane->reference->track.class;
    if (!class->stalled && class->shown == HA_NONE)
        return centre;
    g_autoptr(GArray) gaps = candidate_sites(lane, false);
    int64_t first_gap = HA_NONE;
    for (guint i = gaps->len - MIN(gaps->len, GAPS_KEPT); i < gaps->len; i++)
        if (add_site(lane, *HA_AT(site, gaps, i), number++) && (first_gap == HA_NONE || class->lossy))
            first_gap = HA_AT(site, gaps, i)->at;
    return centre != HA_NONE ? centre : first_gap;
}
