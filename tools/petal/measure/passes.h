/* The passes of a measurement: its keys through petal_get, and what that cost.
 *
 * Without a cache, one lookup's cost does not depend on another's, so the absent and the present keys get a
 * pass each, and the kernel can confirm both. With a cache, all keys go through one cache in the order of
 * their file.
 *
 * Invariant: no pass finds a data block that another has left in a cache. */
#ifndef COMMAND_MEASURE_PASSES_H
#define COMMAND_MEASURE_PASSES_H

#include "measure/measurement.h"

/* Fills the measurement's passes and filter counts, and checks that filters change no answer. */
petal_status passes_run(measurement *measured, petal_error *error);

/* For a measurement with a cache: the pass with filters again, but with other filters in place of the
 * store's. */
petal_status passes_try_filters(measurement *measured, const petal_options *choice, pass *overall,
                                pass *absent, petal_error *error);

#endif
