/* The verbs of the petal command. main.c puts them in groups. */
#ifndef COMMAND_VERBS_H
#define COMMAND_VERBS_H

#include "cli/verb.h"

extern const verb put_verb, get_verb, delete_verb, add_verb, scan_verb, size_verb, load_verb, dump_verb;
extern const verb demo_verb, stats_verb, explain_verb, measure_verb, replay_verb, inspect_verb, report_verb;
extern const verb config_verb, flush_verb, compact_verb, verify_verb, repair_verb, backup_verb, clone_verb,
    detach_verb, destroy_verb;
extern const verb bloom_calc_verb, bloom_new_verb, bloom_add_verb, bloom_check_verb, bloom_remove_verb,
    bloom_dedupe_verb, bloom_merge_verb, bloom_info_verb, bloom_show_verb, bloom_export_verb;

#endif
