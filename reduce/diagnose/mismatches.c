/* Members whose failure reports show different operators. */
#include "case.h"

typedef struct {
    const ha_wait *first;
    ha_op op;
    GPtrArray *ranks;
    int64_t support; /* ranks of other communicators that are in the same operator */
} camp;

/* Both ends of a transfer agree when one sends what the other receives. */
static ha_op comparable_op(const ha_wait *wait)
{
    ha_op op = wait->op;
    op.kind = op.kind == HA_NONE || ha_op_is_collective(op.kind) ? op.kind : HA_OP_TRANSFER;
    return op;
}

/* Reports may lack any field, and what is not reported does not differ. */
static bool ops_differ(ha_op a, ha_op b)
{
    return ha_clash(a.kind, b.kind) || ha_clash(a.count, b.count) || ha_clash(a.type, b.type) ||
           ha_clash(a.reduce, b.reduce);
}

static void clear_camp(void *data)
{
    g_ptr_array_unref(((camp *)data)->ranks);
}

static int largest_first(const void *a, const void *b)
{
    const camp *left = a, *right = b;
    HA_RETURN_UNLESS_TIED(HA_ORDER(right->ranks->len, left->ranks->len));
    return HA_ORDER(right->support, left->support);
}

static int by_detail(const void *a, const void *b)
{
    const ha_op *left = &(*(ha_wait *const *)a)->op, *right = &(*(ha_wait *const *)b)->op;
    return HA_ORDER((right->kind != HA_NONE) + (right->count != HA_NONE),
                    (left->kind != HA_NONE) + (left->count != HA_NONE));
}

static GArray *form_camps(const GPtrArray *waits)
{
    enum { MOST_CAMPS = 64 };
    GArray *camps = HA_ARRAY(camp);
    g_array_set_clear_func(camps, clear_camp);
    g_autoptr(GPtrArray) fullest_first = g_ptr_array_new();
    g_ptr_array_extend(fullest_first, (GPtrArray *)waits, NULL, NULL);
    g_ptr_array_sort(fullest_first, by_detail);
    HA_FOR (ha_wait, wait, fullest_first) {
        camp *own = NULL;
        int fitting = 0;
        HA_EACH (camp, each, camps) {
            if (!ops_differ(each->op, comparable_op(wait))) {
                own = each;
                fitting++;
            }
        }
        if (!own && camps->len < MOST_CAMPS) {
            g_array_append_vals(camps, &(camp){wait, comparable_op(wait), g_ptr_array_new(), 0}, 1);
            own = HA_AT(camp, camps, camps->len - 1);
        }
        if (own && fitting < 2 && (!own->ranks->len || own->ranks->pdata[own->ranks->len - 1] != wait->who))
            g_ptr_array_add(own->ranks, wait->who);
    }
    g_array_sort(camps, largest_first);
    return camps;
}

/* Sibling communicators run the same program, so in a tie the side that they share is the right one. */
static void seek_support(const ha_case *self, GArray *camps)
{
    HA_EACH (camp, each, camps) {
        const ha_wait *own = each->first;
        HA_FOR (ha_wait, other, self->waits)
            each->support += other->comm && other->comm != own->comm && other->comm->size == own->comm->size &&
                             other->kind == HA_IN_COLLECTIVE && own->kind == HA_IN_COLLECTIVE &&
                             own->index != HA_NONE && other->index == own->index &&
                             memcmp(&other->op, &own->op, sizeof(ha_op)) == 0;
    }
    g_array_sort(camps, largest_first);
}

static void add_columns(ha_case *self, ha_finding *finding, const GArray *camps)
{
    enum { MOST_COLUMNS = 6 };
    for (guint i = 0; i < MIN(camps->len, MOST_COLUMNS); i++) {
        const camp *each = HA_AT(camp, camps, i);
        const ha_event *event = each->first->event;
        ha_operator_row row = {.channel = "failure reports",
                               .side = i,
                               .ranks = ha_rank_list(self->job, each->ranks),
                               .differs = i > 0,
                               .position = each->first->index,
                               .time = event->since != HA_NONE ? event->since : event->time,
                               .file = event->file,
                               .line = event->detail ? event->detail_line : event->line,
                               .text = ha_op_text(self->text, &each->first->op)};
        g_array_append_val(finding->operators, row);
    }
}

ha_finding *ha_vote_on_operators(ha_case *self, const GPtrArray *waits, ha_stage stage)
{
    g_autoptr(GArray) camps = form_camps(waits);
    if (camps->len < 2)
        return NULL;
    const camp *major = HA_AT(camp, camps, 0), *minor = major + 1;
    if (major->ranks->len == minor->ranks->len)
        seek_support(self, camps);
    bool tied = major->ranks->len == minor->ranks->len && (!major->support || minor->support);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    for (guint i = !tied; i < camps->len; i++)
        g_ptr_array_extend(suspects, HA_AT(camp, camps, i)->ranks, NULL, NULL);
    if (ha_any_blamed(self, suspects))
        return NULL;

    ha_finding *finding = ha_add_finding(self, HA_FAULT, HA_OP_MISMATCH, minor->first->issued);
    finding->stage = stage;
    finding->comm = minor->first->comm;
    finding->difference = "changed";
    finding->position = minor->first->index;
    finding->tied = tied;
    ha_suspect_all(self, finding, suspects);
    const ha_op *odd = &minor->first->op;
    bool barrier = odd->kind == HA_OP_ALL_REDUCE && odd->count == 1;
    finding->summary =
        ha_format(self->text, "%s issued %s on %s, where %s issued %s.%s%s", ha_name_ranks(self, minor->ranks, true),
                  ha_op_text(self->text, odd), finding->comm->name, ha_name_ranks(self, major->ranks, false),
                  ha_op_text(self->text, &major->first->op), tied ? " Neither side has a majority." : "",
                  barrier && !tied ? " That is probably a barrier: it left the loop or took another branch." : "");
    ha_prove_by_event(finding, minor->first->who, "what it issued", minor->first->event);
    ha_prove_by_event(finding, major->first->who, "what the others issued", major->first->event);
    add_columns(self, finding, camps);
    ha_sharpen_mismatch(self, finding);
    return finding;
}

/* The wait of the other end of a transfer, if that is in the same one. */
static ha_wait *other_end(ha_case *self, const ha_wait *wait)
{
    if (wait->kind != HA_IN_TRANSFER || !wait->peer || !ha_is_waiting(self, wait->peer))
        return NULL;
    HA_FOR (ha_wait, other, ha_standing_of(self, wait->peer)->waits)
        if (other->kind == HA_IN_TRANSFER && other->peer == wait->who && other->comm == wait->comm &&
            (other->op.kind != wait->op.kind || other->op.kind == HA_OP_TRANSFER))
            return other;
    return NULL;
}

void ha_blame_disagreements(ha_case *self)
{
    HA_EACH (ha_meeting, meeting, self->meetings)
        if (((ha_wait *)meeting->waits->pdata[0])->kind == HA_IN_COLLECTIVE)
            ha_vote_on_operators(self, meeting->waits, HA_EXEC);
    HA_FOR (ha_wait, wait, self->waits) {
        ha_wait *ends[] = {wait, other_end(self, wait)};
        if (ends[1] && wait->who->index < wait->peer->index && ha_is_waiting(self, wait->who))
            ha_vote_on_operators(self, &(GPtrArray){(void **)ends, 2}, HA_EXEC);
    }
}

/* All members timed out, a few of them in an earlier operator that the others had left. */
void ha_blame_laggards(ha_case *self)
{
    HA_EACH (ha_meeting, meeting, self->meetings) {
        const ha_wait *own = meeting->first;
        if (!own || !meeting->has_successor || meeting->absent || meeting->missing ||
            meeting->waits->len * 2 >= meeting->comm->members->len)
            continue;
        const ha_wait *ahead = meeting[1].waits->pdata[0];
        ha_finding *finding = ha_add_finding(self, HA_FAULT, HA_OP_MISMATCH, own->issued);
        finding->stage = HA_EXEC;
        finding->comm = meeting->comm;
        finding->position = own->index;
        HA_FOR (ha_wait, wait, meeting->waits)
            ha_suspect(self, finding, wait->who);
        ha_say(self, finding,
               "timed out in operator %" PRId64 " of %s, which the other members had left for operator %" PRId64,
               own->index, meeting->comm->name, ahead->index);
        ha_prove_by_event(finding, own->who, "it is behind", own->event);
        ha_prove_by_event(finding, ahead->who, "the others are ahead", ahead->event);
        ha_sharpen_mismatch(self, finding);
    }
}
