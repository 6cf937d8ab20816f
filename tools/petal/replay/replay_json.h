/* An experiment as one JSON object on stdout. docs/replay.md lists its members. */
#ifndef COMMAND_REPLAY_REPLAY_JSON_H
#define COMMAND_REPLAY_REPLAY_JSON_H

#include "replay/experiment.h"

void replay_print_json(const experiment *result);

#endif
