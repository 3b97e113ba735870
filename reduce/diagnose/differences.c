/* Members whose operator lines differ. A change is a fault wherever it is. A gap is lost lines, unless the job hung
 * right there. */
#include "case.h"

#define SAME_CALL HA_SECOND

/* The vote at one site. */
typedef struct {
    const ha_lane *lane;
    const ha_side *odd, *usual;
    const ha_rank *odd_rank, *usual_rank;
    GPtrArray *minority, *majority;
    bool tied;
} ballot;

static void clear_ballot(void *data)
{
    g_ptr_array_unref(((ballot *)data)->minority);
    g_ptr_array_unref(((ballot *)data)->majority);
}

typedef struct {
    const ha_side *side;
    const ha_party *speaker;
    GPtrArray *ranks;
} camp;

static int largest_first(const void *a, const void *b)
{
    return HA_ORDER(((const camp *)b)->ranks->len, ((const camp *)a)->ranks->len);
}

/* Both the parties and the sides are in the order of their classes. */
static GArray *form_camps(const ha_lane *lane, const ha_side *side, const ha_side *end)
{
    GArray *camps = HA_ARRAY(camp);
    HA_EACH (ha_party, party, lane->parties) {
        while (side < end && side->class_row < party->class_row)
            side++;
        if (side == end || side->class_row != party->class_row)
            continue;
        camp *own = NULL;
        HA_EACH (camp, each, camps)
            own = each->side->key == side->key ? each : own;
        if (!own) {
            g_array_append_vals(camps, &(camp){side, party, g_ptr_array_new()}, 1);
            own = HA_AT(camp, camps, camps->len - 1);
        }
        g_ptr_array_add(own->ranks, party->member->who);
    }
    g_array_sort(camps, largest_first);
    return camps;
}

/* Whether another communicator has this very sequence. */
static bool has_sibling(const ha_attempt *attempt, const ha_lane *own, const ha_channel *channel)
{
    HA_FOR (ha_lane, lane, attempt->lanes) {
        const ha_channel *other = HA_AT(ha_party, lane->parties, 0)->channel;
        if (lane != own && lane->classes == 1 && lane->parties->len > 1 &&
            other->fingerprint_low == channel->fingerprint_low && other->fingerprint_high == channel->fingerprint_high)
            return true;
    }
    return false;
}

/* Positive if `a` is shown to be the right side, negative if `b` is. */
static int break_tie(const ha_case *self, const ha_lane *lane, const camp *a, const camp *b)
{
    int by_sibling =
        has_sibling(self->attempt, lane, a->speaker->channel) - has_sibling(self->attempt, lane, b->speaker->channel);
    if (by_sibling || a->side->absent || b->side->absent)
        return by_sibling;
    return (a->side->habit > 2 && b->side->habit == 1) - (b->side->habit > 2 && a->side->habit == 1);
}

/* Without init lines or ranks, one name may stand for several groups, which differ as blocks and not rank by rank. */
static bool may_be_several_groups(const ballot *vote)
{
    const ha_comm *comm = vote->lane->comm;
    guint members = vote->lane->parties->len;
    bool stands_alone =
        vote->minority->len == 1 && vote->majority->len > 1 &&
        (vote->odd->habit == 1 ? vote->majority->len * 2 > members : vote->majority->len + 1 == members);
    const ha_member *last = comm->members->pdata[comm->members->len - 1];
    return !ha_is_root_id(comm->name) && last->log.rank == HA_NONE && last->log.time == HA_NONE && !stands_alone;
}

static bool count_votes(const ha_case *self, const ha_lane *lane, const ha_side *first, const ha_side *end, ballot *out)
{
    g_autoptr(GArray) camps = form_camps(lane, first, end);
    if (camps->len >= 2) {
        camp *major = HA_AT(camp, camps, 0), *minor = major + 1;
        int lead = major->ranks->len > minor->ranks->len ? 1 : break_tie(self, lane, major, minor);
        const camp *usual = lead < 0 ? minor : major, *odd = lead < 0 ? major : minor;
        *out = (ballot){lane,
                        odd->side,
                        usual->side,
                        odd->speaker->member->who,
                        usual->speaker->member->who,
                        g_ptr_array_new(),
                        g_ptr_array_ref(usual->ranks),
                        lead == 0};
        HA_EACH (camp, each, camps)
            if (each != usual)
                g_ptr_array_extend(out->minority, each->ranks, NULL, NULL);
    }
    HA_EACH (camp, each, camps)
        g_ptr_array_unref(each->ranks);
    return camps->len >= 2;
}

static int64_t time_of(const ha_case *self, const ballot *vote)
{
    return ha_job_time(self, vote->odd_rank, vote->odd->time);
}

static int decided_then_earliest(const void *a, const void *b, void *self)
{
    HA_RETURN_UNLESS_TIED(HA_ORDER(((const ballot *)a)->tied, ((const ballot *)b)->tied));
    return HA_ORDER(time_of(self, a), time_of(self, b));
}

void ha_count_ballots(ha_case *self)
{
    self->ballots = HA_ARRAY(ballot);
    g_array_set_clear_func(self->ballots, clear_ballot);
    const GArray *sides = self->job->alignment->sides;
    for (guint first = 0, end; first < sides->len; first = end) {
        const ha_side *side = HA_AT(ha_side, sides, first);
        for (end = first;
             end < sides->len && side[end - first].lane == side->lane && side[end - first].site == side->site;)
            end++;
        const ha_lane *lane = self->job->lanes->pdata[side->lane];
        ballot vote;
        if (lane->attempt != self->attempt || !count_votes(self, lane, side, side + (end - first), &vote))
            continue;
        if (may_be_several_groups(&vote))
            clear_ballot(&vote);
        else
            g_array_append_val(self->ballots, vote);
    }
    g_array_sort_with_data(self->ballots, decided_then_earliest, self);
}

static bool is_gap(const ballot *vote)
{
    return vote->odd->absent || vote->usual->absent;
}

static void describe(ha_case *self, ha_finding *finding, const ballot *vote)
{
    const ha_side *odd = vote->odd, *usual = vote->usual;
    const char *who = ha_name_ranks(self, vote->minority, true), *others = ha_name_ranks(self, vote->majority, false);
    const char *name = vote->lane->comm->name;
    const char *tail = vote->tied        ? " Neither side has a majority."
                       : finding->ran_on ? " The job ran on, so its results may be wrong."
                                         : "";
    finding->lane = vote->lane;
    finding->comm = vote->lane->comm;
    finding->position = odd->position;
    finding->difference = odd->absent ? "skipped" : usual->absent ? "extra" : "changed";
    if (odd->absent)
        finding->summary = ha_format(self->text, "%s skipped %s on %s, which %s issued, and issued %s in its place.%s",
                                     who, usual->text, name, others, odd->text, tail);
    else if (usual->absent)
        finding->summary = ha_format(self->text, "%s issued an extra %s on %s, which %s did not.%s", who, odd->text,
                                     name, others, tail);
    else
        finding->summary = ha_format(self->text, "%s issued %s on %s, where %s issued %s.%s", who, odd->text, name,
                                     others, usual->text, tail);
    ha_prove(finding, vote->odd_rank, "its operator, in short", odd->time, odd->file, odd->line, odd->text);
    ha_prove(finding, vote->usual_rank, "the others' operator, in short", usual->time, usual->file, usual->line,
             usual->text);
}

static void blame(ha_case *self, const ballot *vote, bool ran_on)
{
    ha_finding *finding = ha_add_finding(self, HA_FAULT, HA_OP_MISMATCH, time_of(self, vote));
    const ha_standing *standing = ha_standing_of(self, vote->odd_rank);
    finding->stage = !ran_on && ha_is_waiting(self, vote->odd_rank) ? ha_stage_of(standing->waits->pdata[0]) : HA_EXEC;
    finding->ran_on = ran_on;
    finding->tied = vote->tied;
    ha_suspect_all(self, finding, vote->minority);
    if (vote->tied)
        ha_suspect_all(self, finding, vote->majority);
    describe(self, finding, vote);
}

/* When the rank issued the operator that it failed in, on its own clock; HA_NONE if no report says. */
static int64_t failing_call(const ha_rank *rank)
{
    int64_t time = HA_NONE;
    HA_FOR (ha_event, event, rank->events)
        time = event->kind == HA_EV_TASK ? ha_least(time, event->since) : time;
    return time;
}

static bool came_before_failure(const ballot *vote)
{
    return vote->odd->time < failing_call(vote->odd_rank) - SAME_CALL;
}

static bool is_named_in(const ha_finding *finding, const GPtrArray *ranks)
{
    return ranks->len && g_ptr_array_find(finding->suspects, ranks->pdata[0], NULL);
}

void ha_sharpen_mismatch(ha_case *self, ha_finding *finding)
{
    const ballot *first = NULL;
    HA_EACH (ballot, vote, self->ballots)
        if (vote->lane->comm == finding->comm && is_named_in(finding, vote->minority) && !came_before_failure(vote) &&
            ha_is_at_stall(self, time_of(self, vote), HA_AFTER_STALL) &&
            (!first || time_of(self, vote) < time_of(self, first)))
            first = vote;
    int64_t failing = first ? failing_call(first->odd_rank) : HA_NONE;
    if (!first || (failing != HA_NONE && first->odd->time > failing + SAME_CALL) || (first->tied && !finding->tied) ||
        (is_gap(first) && failing == HA_NONE && first->odd_rank->log.lost_lines))
        return;
    if (finding->tied && !first->tied) {
        ha_acquit_suspects(self, finding);
        finding->tied = false;
        ha_suspect_all(self, finding, first->minority);
    }
    describe(self, finding, first);
}

/* A rank that has gone astray differs again and again, in this communicator and in others. */
static bool is_already_told(ha_case *self, const ballot *vote, bool ran_on)
{
    if (!ran_on)
        return ha_any_blamed(self, vote->minority) || (vote->tied && ha_any_blamed(self, vote->majority));
    HA_FOR (ha_finding, finding, self->attempt->findings)
        if (finding->ran_on && finding->comm == vote->lane->comm && is_named_in(finding, vote->minority))
            return true;
    return false;
}

/* A burst of lost lines takes Entry and exit lines alike, and shows only as a gap. */
static bool has_gaps(const ha_case *self, const ha_lane *lane)
{
    HA_EACH (ha_party, party, lane->parties)
        if (party->class_row != HA_NONE && self->job->outcomes[party->class_row]->gaps)
            return true;
    return false;
}

void ha_blame_changed_operators(ha_case *self)
{
    enum { MOST_FINDINGS = 1000 };
    guint lanes_with_gaps = 0;
    HA_FOR (ha_lane, lane, self->attempt->lanes)
        lanes_with_gaps += has_gaps(self, lane);
    bool lost_lines = ha_has_lost_lines(self->attempt);
    HA_EACH (ballot, vote, self->ballots) {
        int64_t time = time_of(self, vote);
        /* After a failure, error handlers issue what they like. */
        if (is_gap(vote) || (self->stall != HA_NONE && time > self->stall + MIN(self->timeout, HA_BEFORE_STALL)))
            continue;
        bool ran_on = !self->hung || came_before_failure(vote) || !ha_is_at_stall(self, time, HA_BEFORE_STALL);
        /* A different operator hangs a job. If it did not, and lines were lost, the alignment has slipped. */
        bool other_operator = strncmp(vote->odd->text, vote->usual->text, strcspn(vote->odd->text, " ") + 1) != 0;
        if ((ran_on || ha_is_explained(self)) && other_operator &&
            (lost_lines || lanes_with_gaps > has_gaps(self, vote->lane)))
            continue;
        if (!is_already_told(self, vote, ran_on) && self->attempt->findings->len < MOST_FINDINGS)
            blame(self, vote, ran_on);
    }
}

static bool is_gap_at_stall(ha_case *self, const ballot *vote)
{
    return is_gap(vote) && !came_before_failure(vote) && ha_is_at_stall(self, time_of(self, vote), HA_AFTER_STALL);
}

/* Whether a member's sequence stops short, though it issued in other communicators what the others issued later. */
static bool stops_short(const ha_case *self, const ha_lane *lane, const ha_party *party)
{
    const ha_party *longest = HA_AT(ha_party, lane->parties, 0);
    if (party->class_row == HA_NONE || self->job->outcomes[party->class_row]->shortfall <= 0)
        return false;
    int64_t missed = ha_job_time(self, longest->member->who, longest->channel->last_time);
    return ha_job_time(self, party->member->who, party->member->who->log.progress) >= missed - SAME_CALL;
}

bool ha_skipped_operator(ha_case *self, const ha_rank *rank, const ha_comm *comm)
{
    if (ha_has_lost_lines(self->attempt))
        return false;
    HA_EACH (ballot, vote, self->ballots)
        if (vote->lane->comm == comm && is_gap_at_stall(self, vote) &&
            (g_ptr_array_find(vote->minority, rank, NULL) ||
             (vote->tied && g_ptr_array_find(vote->majority, rank, NULL))))
            return true;
    int64_t failing = failing_call(rank);
    HA_FOR (ha_lane, lane, self->attempt->lanes)
        for (guint i = 0; lane->comm == comm && i < lane->parties->len; i++)
            if (HA_AT(ha_party, lane->parties, i)->member->who == rank &&
                stops_short(self, lane, HA_AT(ha_party, lane->parties, i)))
                return failing != HA_NONE && rank->log.progress > failing;
    return false;
}

/* With no other cause in sight, gaps at the stall convict a rank if they are all its own and no logs are missing. */
void ha_blame_gaps(ha_case *self)
{
    const ballot *first = NULL;
    if (ha_has_lost_lines(self->attempt) || self->attempt->not_collected > 0)
        return;
    HA_EACH (ballot, vote, self->ballots) {
        if (!is_gap(vote))
            continue;
        if (!is_gap_at_stall(self, vote))
            return;
        first = first ? first : vote;
        bool shared = g_ptr_array_find(first->minority, vote->odd_rank, NULL) ||
                      (vote->tied && g_ptr_array_find(first->minority, vote->usual_rank, NULL)) || first->tied;
        if (!shared)
            return;
    }
    if (first && ha_is_waiting(self, first->odd_rank))
        blame(self, first, false);
}
