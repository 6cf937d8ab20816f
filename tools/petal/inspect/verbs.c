#include "verbs.h"

const verb_group inspect_verbs = {"Looking inside", VERBS(NULL)};
