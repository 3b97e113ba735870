/* The parts of ha_conclude. */
#ifndef HA_CONCLUDE_H
#define HA_CONCLUDE_H

#include "diagnose/diagnose.h"

/* Sets each communicator's `comparison`. Call it after the diagnosis. */
void ha_grade_comms(const ha_job *job, const ha_attempt *attempt);
bool ha_was_compared(const ha_comm *comm);

/* Of the chosen attempt. */
void ha_add_differing_settings(ha_result *result, const ha_job *job);

#endif
