/* The experiment behind `measure`, `report` and `demo`: the same keys through petal_get, with filters and
 * without.
 *
 *   1. Load every filter and index. That is the loading cost, and afterwards a lookup reads only data blocks.
 *   2. Make absent keys; or look a file's keys up once, to tell the absent from the present.
 *   3. Look them all up with filters and without, and check that the answers agree (passes.c). */
#ifndef COMMAND_MEASURE_MEASUREMENT_RUN_H
#define COMMAND_MEASURE_MEASUREMENT_RUN_H

#include "measure/measurement.h"

extern const flag keys_flag, absent_flag, direct_flag, cache_flag;
#define MEASUREMENT_FLAGS &keys_flag, &key_sample_flag, &absent_flag, &direct_flag, &cache_flag

/* Each does the whole experiment and leaves the store open: on absent keys, or as the flags above say. */
petal_status measurement_run_on_absent(measurement *measured, size_t count, petal_error *error);
petal_status measurement_run(measurement *measured, const arguments *args, petal_error *error);

/* Frees a measurement and closes its store. `status` is the outcome of the work so far. */
petal_status measurement_finish(measurement *measured, petal_status status, petal_error *error);

/* Fills the measurement's passes and filter counts, and checks that filters change no answer. */
petal_status passes_run(measurement *measured, petal_error *error);

/* For a measurement with a cache: the pass with filters again, but with other filters in place of the
 * store's. */
petal_status passes_try_filters(measurement *measured, const petal_options *choice, pass *overall,
                                pass *absent, petal_error *error);

#endif
