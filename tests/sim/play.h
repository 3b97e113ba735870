#ifndef SIM_PLAY_H
#define SIM_PLAY_H

#include "job.h"

/* Runs the programs until no rank can go on, and leaves in each rank how far it got and when.
 * Linear in the number of operators. */
void play(sim_job *job);

#endif
