/* From the command line to a finished experiment: reads the flags and the trace, checks the disk, and runs
 * the passes. */
#ifndef COMMAND_REPLAY_PLAN_H
#define COMMAND_REPLAY_PLAN_H

#include "replay/experiment.h"

extern const flag onto_flag, replay_bits_flag, replay_filter_flag, replay_cache_flag, memory_flag,
    replay_sample_flag, check_sample_flag, no_baseline_flag;

/* Call experiment_deinit also after a failure. */
petal_status experiment_run(experiment *result, const arguments *args, petal_error *error);

#endif
