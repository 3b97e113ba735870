/* Aligns one operator sequence with a reference, allowing for all that happens to logs: heads rotated away, tails
 * cut, lines dropped, and loops that make many alignments look alike. */
#ifndef HA_EDITS_H
#define HA_EDITS_H

#include "reduce.h"

typedef struct {
    const ha_class *class;
    const ha_sequence *sequence;
    uint64_t *keys;
    int64_t length;
} ha_track;

/* The reference's operators at..at+taken stand against the track's own_at..own_at+given. */
typedef struct {
    int64_t at, taken, own_at, given;
    bool believable;  /* for a change: no other alignment explains it */
    bool may_be_loss; /* lost lines might explain it, so it counts only if the odd operator is foreign to the others */
    bool anchored;    /* agreement before or after it shows that the tracks are in step */
    bool foreign_to_reference, foreign_to_track; /* the other's operator is nowhere in it */
} ha_edit;

typedef struct {
    bool aligned;
    int64_t start, end; /* the part of the reference that the track covers */
    int64_t own_start, own_end;
    int64_t gaps;
    GArray *edits; /* of ha_edit, in order; the caller frees it */
} ha_script;

ha_script ha_align_track(const ha_track *reference, const ha_track *track);

int64_t ha_occurrences(const ha_track *track, uint64_t key);

static inline bool ha_is_change(const ha_edit *edit)
{
    return edit->taken == edit->given;
}

/* The track's position that stands against the reference's `at`; HA_NONE if there is none. `edit` is set to the edit
 * there, or to NULL. */
int64_t ha_own_position(const ha_script *script, int64_t at, const ha_edit **edit);

#endif
