/* The verbs that show what a store holds: its levels, one lookup, or the bytes of a file. None changes it. */
#ifndef COMMAND_INSPECT_INSPECT_VERBS_H
#define COMMAND_INSPECT_INSPECT_VERBS_H

#include "cli/verb.h"

extern const verb stats_verb, explain_verb, inspect_verb;

#endif
