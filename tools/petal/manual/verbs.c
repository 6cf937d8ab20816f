#include "verbs.h"

#include "manual/manual.h"

const verb_group manual_verbs = {"The command itself", VERBS(&completion_verb, &manual_verb)};
