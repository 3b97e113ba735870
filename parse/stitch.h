/* Joins fragments into processes. A pid is no key: containers repeat pids, and hosts may share a log folder. */
#ifndef HA_STITCH_H
#define HA_STITCH_H

#include "fragment.h"

/* Adds the processes to the summary, copying their text and taking their sequences. Reorders `fragments`. */
void ha_stitch(GPtrArray *fragments, ha_summary *summary, int holder);

/* Adds one process, given its fragments with those of its run log first, in time order. */
void ha_summarise_life(const ha_log_process *process, const GPtrArray *fragments, ha_summary *summary, int holder);

#endif
