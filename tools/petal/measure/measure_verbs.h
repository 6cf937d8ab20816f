/* The verbs that measure the reads that filters save. */
#ifndef COMMAND_MEASURE_MEASURE_VERBS_H
#define COMMAND_MEASURE_MEASURE_VERBS_H

#include "cli/verb.h"

extern const verb measure_verb, demo_verb;

#endif
