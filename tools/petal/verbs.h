/* The command's verbs, a group to a folder. Each folder's verbs.c lists its own. */
#ifndef COMMAND_VERBS_H
#define COMMAND_VERBS_H

#include "cli/verb.h"

extern const verb_group data_verbs, upkeep_verbs; /* store/ */
extern const verb_group inspect_verbs;            /* inspect/ */
extern const verb_group bloom_verbs;              /* bloom/ */
extern const verb_group manual_verbs;             /* manual/ */

#endif
