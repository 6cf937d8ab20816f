/* The verbs that look inside a store. None of them changes one. */
#ifndef COMMAND_INSPECT_INSPECT_VERBS_H
#define COMMAND_INSPECT_INSPECT_VERBS_H

#include "cli/verb.h"

extern const verb demo_verb, stats_verb, explain_verb, measure_verb, inspect_verb, report_verb;

#endif
