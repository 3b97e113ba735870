/* One lane during alignment: its classes, each aligned with the longest. */
#ifndef HA_LANE_H
#define HA_LANE_H

#include "edits.h"

typedef struct {
    ha_track track; /* only the reference keeps its keys */
    ha_script script;
    int64_t class_row, column;
} ha_aligned_class;

typedef struct {
    int64_t id;
    GArray *classes; /* of ha_aligned_class */
    ha_aligned_class *reference;
    ha_alignment *out;
} ha_aligned_lane;

/* Adds the sides of the lane's first believable changes and, in a job that hung, of its last gaps. Returns the
 * reference's position at the one most worth showing, or HA_NONE. */
int64_t ha_add_sites(ha_aligned_lane *lane);

/* Adds the operators around the reference's position `centre`, and sets each class's column. */
void ha_add_view(ha_aligned_lane *lane, int64_t centre, int64_t context);

#endif
