/* A trial's results as JSON. A figure that is not known, or a rate of no events, is null. */
#ifndef COMMAND_INSPECT_TRIAL_JSON_H
#define COMMAND_INSPECT_TRIAL_JSON_H

#include "inspect/trial.h"

/* `what_if` may be NULL. */
petal_status trial_print_json(const trial *test, const petal_what_if *what_if, petal_error *error);

#endif
