/* A measurement's results as JSON. A figure that is not known, or a rate of no events, is null. */
#ifndef COMMAND_MEASURE_MEASUREMENT_JSON_H
#define COMMAND_MEASURE_MEASUREMENT_JSON_H

#include "measure/filter_study.h"

/* `study` may be NULL. */
petal_status measurement_print_json(const measurement *measured, const filter_study *study,
                                    petal_error *error);

#endif
