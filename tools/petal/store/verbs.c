#include "verbs.h"

const verb_group data_verbs = {"Keys and values", VERBS(NULL)};
const verb_group upkeep_verbs = {"Upkeep", VERBS(NULL)};
