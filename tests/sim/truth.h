/* The true answer for a simulated job, and how much of it the written logs can prove.
 *
 *   verdict, stage, cause   the acceptable values; one each wherever the logs decide it
 *   must                    the culprit, in full, even where the logs hold only part of its identity
 *   may                     ranks that the logs cannot tell from the culprit
 *   decidable               if false, `why` gives the reason, and a report need not name the culprit
 *   second                  the later, independent fault, if there is one */
#ifndef SIM_TRUTH_H
#define SIM_TRUTH_H

#include "process_log.h"

#include <jansson.h>

/* Returns a new reference. */
json_t *truth_of(const sim_job *job, const sim_losses *losses);

#endif
