#ifndef SIM_ENDING_H
#define SIM_ENDING_H

#include "job.h"

/* After play: decides what the heartbeat notices, when the job ends and when each process logs its last line. */
void ending_decide(sim_job *job);

#endif
