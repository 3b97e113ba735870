/* Puts faults into a job by changing what ranks issue, or where their hosts and devices stop. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

#include "job.h"

/* Before play: picks the culprit and the operator, and injects the fault and any harmless trouble. */
void fault_inject(sim_job *job);

/* After play: dates the fault, then injects the second one into a rank that hangs anyway, which keeps the two
 * independent. There is no second fault if every rank takes part in the first. */
void fault_follow_up(sim_job *job);

#endif
