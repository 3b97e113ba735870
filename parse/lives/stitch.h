/* Joins fragments into processes. A pid is no key: containers repeat pids, and hosts may share a log folder. */
#ifndef HA_STITCH_H
#define HA_STITCH_H

#include "fragment.h"

/* Adds the processes to the summary, copying their text and taking their sequences. Reorders `fragments`. */
void ha_stitch(GPtrArray *fragments, ha_summary *summary, int holder);

#endif
