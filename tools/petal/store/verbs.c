#include "verbs.h"

#include "store/store_verbs.h"

const verb_group data_verbs = {"Keys and values", VERBS(&put_verb, &get_verb, &delete_verb, &scan_verb,
                                                        &size_verb, &load_verb, &dump_verb)};

const verb_group upkeep_verbs = {"Upkeep", VERBS(&config_verb, &flush_verb, &compact_verb, &verify_verb,
                                                 &repair_verb, &backup_verb, &destroy_verb)};
