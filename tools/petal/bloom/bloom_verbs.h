/* "petal bloom", which has verbs of its own. */
#ifndef COMMAND_BLOOM_BLOOM_VERBS_H
#define COMMAND_BLOOM_BLOOM_VERBS_H

#include "cli/verb.h"

extern const verb bloom_verb;

#endif
