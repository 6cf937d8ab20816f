#include "verbs.h"

const verb_group bloom_verbs = {"Filters on their own", VERBS(NULL)};
