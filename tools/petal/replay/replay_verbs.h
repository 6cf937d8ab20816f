/* The verb that replays a trace. */
#ifndef COMMAND_REPLAY_REPLAY_VERBS_H
#define COMMAND_REPLAY_REPLAY_VERBS_H

#include "cli/verb.h"

extern const verb replay_verb;

#endif
