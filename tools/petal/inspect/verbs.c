#include "verbs.h"

#include "inspect/inspect_verbs.h"

const verb_group inspect_verbs = {"Looking inside", VERBS(&demo_verb, &stats_verb, &explain_verb,
                                                          &measure_verb, &inspect_verb, &report_verb)};
