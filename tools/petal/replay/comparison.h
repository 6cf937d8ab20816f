/* Runs a pass without filters and one for each choice of filters, and chooses among them. */
#ifndef COMMAND_REPLAY_COMPARISON_H
#define COMMAND_REPLAY_COMPARISON_H

#include "measure/what_if.h"
#include "replay/experiment.h"
#include "replay/replayer.h"

/* Fills in the experiment's passes and its choice. With a memory to divide, each pass gets as its cache all
 * that its filters leave, and a choice that names no bits per key starts a search for the best. */
petal_status comparison_run(experiment *result, replayer *player, const petal_options *settings,
                            const filter_choices *choices, petal_error *error);

#endif
