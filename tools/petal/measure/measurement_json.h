/* A measurement's results as JSON. A figure that is not known, or a rate of no events, is null. */
#ifndef COMMAND_MEASURE_MEASUREMENT_JSON_H
#define COMMAND_MEASURE_MEASUREMENT_JSON_H

#include "measure/measurement.h"

/* `what_if` may be NULL. */
petal_status measurement_print_json(const measurement *measured, const petal_what_if *what_if,
                                    petal_error *error);

#endif
