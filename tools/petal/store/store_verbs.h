/* The verbs of this folder. */
#ifndef COMMAND_STORE_STORE_VERBS_H
#define COMMAND_STORE_STORE_VERBS_H

#include "cli/verb.h"

extern const verb put_verb, get_verb, delete_verb, add_verb, scan_verb, size_verb, load_verb, dump_verb;
extern const verb flush_verb, compact_verb, config_verb, verify_verb, repair_verb, destroy_verb;
extern const verb backup_verb, clone_verb;
extern const verb detach_verb;

#endif
