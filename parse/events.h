/* Every matched record but an operator line: from its fields to the fragment's identity and events. */
#ifndef HA_EVENTS_H
#define HA_EVENTS_H

#include "reader.h"

/* Whether the record can only come from a process that has started again. */
bool ha_begins_new_life(const ha_record *record);

void ha_note_start(const ha_record *record);
void ha_learn_identity(ha_reader *reader, const ha_record *record);
void ha_apply_event(ha_reader *reader, const ha_record *record);

void ha_add_beat(ha_reader *reader, const ha_record *record);

/* An error that no rule knows. */
void ha_apply_other_error(ha_reader *reader, const ha_record *record);

#endif
