/* The verbs of petal-replica. */
#ifndef REPLICA_COMMAND_VERBS_H
#define REPLICA_COMMAND_VERBS_H

#include "cli/verb.h"

extern const verb log_put_verb, log_delete_verb, log_add_verb, log_load_verb;
extern const verb init_verb, follow_verb, checkpoint_verb, status_verb, shard_verb;

#endif
