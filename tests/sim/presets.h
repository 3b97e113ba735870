/* Sets of options: random jobs for property tests, and the benchmarks' workloads. */
#ifndef SIM_PRESETS_H
#define SIM_PRESETS_H

#include "options.h"

/* Draws every option but the seed. The result may be unplayable; the caller checks it and draws again. */
void preset_random(sim_options *options, GRand *dice);

/* Sets the options of `options->workload`, if there is one, at `options->scale`. */
void preset_workload(sim_options *options);

#endif
