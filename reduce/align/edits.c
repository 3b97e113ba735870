/* The walk is greedy. At a mismatch it tries a change and gaps on either side, and takes what is followed by the
 * longest agreement. Every search is bounded, so the time is linear. */
#include "edits.h"

enum {
    SURE_RUN = 512, /* agreement that settles a choice */
    NEAR = 96,      /* the longest gap or change tried at every mismatch */
    FAR_SEARCHES = 64,
    PROBE = 12,
    PROBE_HITS = 64,
    JUDGED_CHANGES = 128,
    ANCHOR_RUN = 4,
    LONG_AGREEMENT = 32,
};

#define ZONE_STEP (15 * HA_MINUTE)

typedef struct {
    const ha_track *reference, *track;
    bool lossy;
    int far_searches, judged;
    ha_script script;
} walk;

typedef struct {
    int64_t taken, given, run;
    bool full; /* the run is sure, or reaches the end of either */
    bool ends_track;
} move;

int64_t ha_occurrences(const ha_track *track, uint64_t key)
{
    int64_t count = 0;
    for (int64_t i = 0; i < track->length; i++)
        count += track->keys[i] == key;
    return count;
}

static int64_t room_at(const walk *self, int64_t at, int64_t own_at)
{
    return MIN(self->reference->length - at, self->track->length - own_at);
}

static int64_t run_at(const walk *self, int64_t at, int64_t own_at, int64_t most)
{
    const uint64_t *theirs = self->reference->keys + at, *ours = self->track->keys + own_at;
    int64_t run = 0;
    for (most = MIN(most, room_at(self, at, own_at)); run < most && theirs[run] == ours[run];)
        run++;
    return run;
}

static move try_move(const walk *self, int64_t at, int64_t own_at, int64_t taken, int64_t given)
{
    int64_t room = room_at(self, at + taken, own_at + given);
    if (room < 0 || (room == 0 && taken + given > 2))
        return (move){.run = -1};
    int64_t run = run_at(self, at + taken, own_at + given, SURE_RUN);
    return (move){taken, given, run, run == MIN(room, SURE_RUN) && (run > 0 || taken == given),
                  own_at + given + run == self->track->length};
}

/* In a loop, a jump by whole steps also agrees, and may carry the track past the reference's end or past a change.
 * So a jump costs its length, and reaching an end counts only if it is the track's own. */
static int64_t worth(move each)
{
    int64_t jump = MAX(each.taken, each.given);
    if (each.run >= SURE_RUN || each.run <= 0)
        return each.run < 0 ? INT64_MIN : each.run ? 2 * SURE_RUN : each.full ? 0 : -NEAR - jump;
    return each.run - MIN(jump, NEAR) + 1 + (each.ends_track && each.run * 4 >= jump - 1 ? PROBE : 0);
}

static void prefer(move *best, move other)
{
    if (worth(other) > worth(*best))
        *best = other;
}

/* Whether one of two operators is foreign to the other track, and the second is a habit or foreign too. */
static bool is_novel(const walk *self, ha_edit *edit)
{
    int64_t theirs_here = ha_occurrences(self->track, self->reference->keys[edit->at]);
    int64_t ours_there = ha_occurrences(self->reference, self->track->keys[edit->own_at]);
    edit->foreign_to_track = !theirs_here;
    edit->foreign_to_reference = !ours_there;
    return (!theirs_here || !ours_there) && theirs_here + ours_there != 1;
}

static move best_move(walk *self, int64_t at, int64_t own_at)
{
    move change = try_move(self, at, own_at, 1, 1), best = {.run = -1};
    int64_t surplus = (self->reference->length - at) - (self->track->length - own_at);
    /* Among equal operators a change fits as well as a gap, but lines are seldom lost just where one is odd. */
    bool fits = change.full ? surplus == 0 || change.run > 0 : self->lossy && change.run > 1;
    if (fits && self->judged++ < JUDGED_CHANGES && is_novel(self, &(ha_edit){.at = at, .own_at = own_at}))
        return change;
    for (int64_t size = 1; size <= NEAR && best.run < SURE_RUN; size++) {
        prefer(&best, try_move(self, at, own_at, size, 0));
        prefer(&best, try_move(self, at, own_at, 0, size));
    }
    for (int64_t size = 1; size <= NEAR && best.run < SURE_RUN; size++)
        prefer(&best, try_move(self, at, own_at, size, size));
    if (best.taken == best.given) {
        /* One loss may explain both the mismatch and the shorter tail. */
        move gap = try_move(self, at, own_at, MAX(surplus, 0), MAX(-surplus, 0));
        if (gap.full && gap.run > MAX(best.run, 0))
            return gap;
    }
    if (best.run >= ANCHOR_RUN || best.full || self->far_searches++ >= FAR_SEARCHES)
        return best;
    int64_t farthest = MAX(self->reference->length - at, self->track->length - own_at);
    for (int64_t size = NEAR; size < farthest && best.run < PROBE; size++) {
        prefer(&best, try_move(self, at, own_at, size, 0));
        prefer(&best, try_move(self, at, own_at, 0, size));
    }
    return best;
}

static void walk_from(walk *self, int64_t at, int64_t own_at)
{
    ha_script *script = &self->script;
    script->aligned = true;
    script->start = at;
    script->own_start = own_at;
    for (;;) {
        int64_t run = run_at(self, at, own_at, INT64_MAX);
        at += run;
        own_at += run;
        if (room_at(self, at, own_at) == 0)
            break;
        move next = best_move(self, at, own_at);
        bool parted = next.run <= 0 && !next.full;
        ha_edit edit = {at, parted ? 1 : next.taken, own_at, .given = parted ? 1 : next.given};
        g_array_append_val(script->edits, edit);
        script->gaps += !ha_is_change(&edit);
        at += edit.taken;
        own_at += edit.given;
        if (parted)
            break;
    }
    script->end = at;
    script->own_end = own_at;
}

static ha_call call_at(const ha_track *track, int64_t position)
{
    ha_call call;
    ha_sequence_calls(track->sequence, position, 1, &call);
    return call;
}

static int64_t time_at(const ha_track *track, int64_t position)
{
    return call_at(track, position).time;
}

/* How far in time each of the reference's operators is from the track's middle one. NULL unless the clock is the best
 * guide to the shift between them. The caller frees it. */
static int64_t *distances_in_time(const walk *self)
{
    const ha_track *reference = self->reference, *track = self->track;
    if (reference->class->host != track->class->host || (reference->class->finished && track->class->finished))
        return NULL;
    int64_t *times = g_new(int64_t, (size_t)reference->length), wanted = time_at(track, track->length / 2);
    ha_sequence_keys(reference->sequence, NULL, times);
    for (int64_t i = 0; i < reference->length; i++)
        times[i] = ABS(times[i] - wanted);
    return times;
}

static int64_t distance_at(const walk *self, const int64_t *distances, int64_t shift)
{
    int64_t at = self->track->length / 2 + shift;
    return distances && at >= 0 && at < self->reference->length ? distances[at] : INT64_MAX;
}

/* Where the track's first operator should stand in the reference: by the clock, else by the tails. */
static int64_t expected_shift(const walk *self, const int64_t *distances)
{
    int64_t nearest = 0;
    for (int64_t i = 1; distances && i < self->reference->length; i++)
        nearest = distances[i] < distances[nearest] ? i : nearest;
    return distances ? nearest - self->track->length / 2 : self->reference->length - self->track->length;
}

/* Finds a piece of the track in the reference, as near as can be to where it is expected. */
static bool find_shift(const walk *self, int64_t *shift)
{
    g_autofree int64_t *distances = distances_in_time(self);
    const int64_t expected = expected_shift(self, distances), length = self->reference->length;
    int64_t first = MAX(0, -expected), span = self->track->length - first, best_run = 0;
    for (int quarter = 0; quarter < 4 && span > 0 && !best_run; quarter++) {
        int64_t own_at = first + span * quarter / 4, enough = MIN(PROBE, (self->track->length - own_at + 1) / 2),
                hits = 0;
        for (int64_t step = 0; step < 4 * length && hits < PROBE_HITS; step++) {
            int64_t at = own_at + expected + (step % 2 ? -(step + 1) / 2 : step / 2);
            int64_t run = at >= 0 && at < length ? run_at(self, at, own_at, SURE_RUN) : 0;
            if (run < enough)
                continue;
            /* A change in the track cuts short the run at the right place too, so only a far longer one wins. */
            bool nearer = best_run <= 2 * run + PROBE &&
                          distance_at(self, distances, at - own_at) < distance_at(self, distances, *shift);
            if (!hits++ || run > 2 * best_run + PROBE || nearer) {
                best_run = run;
                *shift = at - own_at;
            }
        }
    }
    return best_run > 0;
}

/* matches[i] is how far text[i..] agrees with the start of `word` (the Z algorithm). */
static int64_t *prefix_matches(const ha_track *word, const ha_track *text, const int64_t *own_matches)
{
    int64_t *matches = g_new0(int64_t, (size_t)text->length);
    const int64_t *known = own_matches ? own_matches : matches;
    for (int64_t i = own_matches ? 0 : 1, left = 0, right = 0; i < text->length; i++) {
        int64_t run = i < right ? MIN(right - i, known[i - left]) : 0;
        while (run < word->length && i + run < text->length && word->keys[run] == text->keys[i + run])
            run++;
        matches[i] = run;
        if (i + run > right) {
            left = i;
            right = i + run;
        }
    }
    return matches;
}

/* Whether `word` fits exactly somewhere in `text`, over half of the shorter at least. If the tails are known to
 * meet, the fit must also take in the two operators in dispute. */
static bool fits_exactly(const ha_track *word, int64_t in_word, const ha_track *text, int64_t in_text, bool must_cover)
{
    g_autofree int64_t *own = prefix_matches(word, word, NULL);
    g_autofree int64_t *matches = prefix_matches(word, text, own);
    for (int64_t shift = 0; shift < text->length; shift++) {
        int64_t overlap = MIN(word->length, text->length - shift);
        bool covers = in_word < overlap && in_text >= shift && in_text < shift + overlap;
        if (matches[shift] == overlap && overlap * 2 >= MIN(word->length, text->length) && (covers || !must_cover))
            return true;
    }
    return false;
}

static bool ends_are_tied(const walk *self)
{
    const ha_class *theirs = self->reference->class, *ours = self->track->class;
    int64_t apart =
        ABS(time_at(self->reference, self->reference->length - 1) - time_at(self->track, self->track->length - 1));
    return (theirs->finished && ours->finished) || theirs->host == ours->host || ours->stalled ||
           (apart + HA_SECOND) % ZONE_STEP < 2 * HA_SECOND;
}

/* Short stretches of one job that barely overlap still share its constant operators, and differ in runs. */
static bool agree_at_length(const ha_script *script)
{
    int64_t agreed = script->end - script->start, runs = 0;
    HA_EACH (ha_edit, edit, script->edits) {
        agreed -= edit->taken;
        runs += edit->taken > 1;
    }
    return agreed >= LONG_AGREEMENT && agreed >= runs * ANCHOR_RUN;
}

/* Whether it is one operator with another type, reduction or root; or with another count, and the only edit. */
static bool is_slight(const walk *self, const ha_edit *edit)
{
    ha_op theirs = call_at(self->reference, edit->at).op, ours = call_at(self->track, edit->own_at).op;
    return edit->taken == 1 && theirs.kind == ours.kind && (theirs.count == ours.count || self->script.edits->len == 1);
}

/* Where one operator has only repeated so far, the tracks agree at any shift. */
static bool follows_only_repeats(const walk *self, const ha_edit *edit)
{
    int64_t start = self->script.own_start;
    ha_track before = {.keys = self->track->keys + start, .length = edit->own_at - start};
    return before.length > 0 && ha_occurrences(&before, before.keys[0]) == before.length;
}

static void judge_changes(walk *self, bool from_heads)
{
    ha_script *script = &self->script;
    bool intact = !self->lossy && !script->gaps, checked_other_fits = from_heads;
    /* Nothing comes before a head that survives, so such an alignment has slipped by whole steps of a loop. */
    if ((self->track->class->whole && script->start > 0) || (self->reference->class->whole && script->own_start > 0))
        return;

    bool sure_of_phase = from_heads || (self->reference->class->finished && self->track->class->finished);
    bool doubtful = !sure_of_phase && !self->track->class->stalled && !agree_at_length(script);
    int judged = 0;
    int64_t unmatched = 0;
    HA_EACH (ha_edit, edit, script->edits) {
        int64_t agreed = edit->at - script->start - unmatched;
        unmatched += edit->taken;
        if (!ha_is_change(edit) || judged++ >= JUDGED_CHANGES || (doubtful && !is_slight(self, edit)))
            continue;
        bool parts = edit->at + 1 == script->end && room_at(self, script->end, script->own_end) > 0;
        if (!sure_of_phase && (edit->taken > 1 || parts) && follows_only_repeats(self, edit))
            return;
        if (!checked_other_fits) {
            bool tied = ends_are_tied(self);
            if (fits_exactly(self->track, edit->own_at, self->reference, edit->at, tied) ||
                fits_exactly(self->reference, edit->at, self->track, edit->own_at, tied))
                return;
            checked_other_fits = true;
        }
        bool novel = is_novel(self, edit);
        /* Where the overlap begins, a gap after a few operators looks like a change of them all. */
        bool anchored =
            from_heads || agreed >= ANCHOR_RUN || (intact && edit->taken == 1 && script->end > edit->at + PROBE);
        edit->anchored = anchored;
        edit->may_be_loss = !(intact && anchored && (novel || (sure_of_phase && edit->taken == 1)));
        edit->believable = !edit->may_be_loss || edit->taken == 1;
    }
}

ha_script ha_align_track(const ha_track *reference, const ha_track *track)
{
    walk self = {reference, track, reference->class->lossy || track->class->lossy, .script.edits = HA_ARRAY(ha_edit)};
    bool from_heads = reference->class->whole && track->class->whole;
    bool both_finished = reference->class->finished && track->class->finished;
    int64_t shift = from_heads ? 0 : reference->length - track->length;
    if (!from_heads && memcmp(reference->keys + shift, track->keys, (size_t)track->length * sizeof(uint64_t)) == 0) {
        self.script = (ha_script){true, shift, reference->length, 0, track->length, 0, self.script.edits};
        return self.script;
    }
    /* Tracks with nothing in common may just not overlap, unless both end where the communicator did. */
    if (!from_heads && !find_shift(&self, &shift)) {
        if (!both_finished || self.lossy || track->length < PROBE)
            return self.script;
        from_heads = true;
    }
    walk_from(&self, MAX(shift, 0), MAX(-shift, 0));
    judge_changes(&self, from_heads);
    return self.script;
}

int64_t ha_own_position(const ha_script *script, int64_t at, const ha_edit **edit)
{
    *edit = NULL;
    if (!script->aligned || at < script->start || at >= script->end)
        return HA_NONE;
    guint low = 0, high = script->edits->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (HA_AT(ha_edit, script->edits, middle)->at <= at)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return script->own_start + at - script->start;
    const ha_edit *last = HA_AT(ha_edit, script->edits, low - 1);
    if (at < last->at + last->taken || at == last->at)
        *edit = last;
    if (at >= last->at + last->taken)
        return last->own_at + last->given + at - last->at - last->taken;
    return ha_is_change(last) ? last->own_at + at - last->at : HA_NONE;
}
